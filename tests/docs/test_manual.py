"""The manual agrees with the product, and its links lead somewhere."""

import re

from support.findings import documented_kinds
from support.harness import ROOT
from support.synthetic import Synthetic

DOCS = ROOT / "docs"


def test_every_setting_is_in_the_manual_with_its_default():
    declared = re.findall(r'^HR_OPTION\((\w+), "([^"]*)"',
                          (ROOT / "runtime/format/options.def").read_text(), re.M)
    listed = re.findall(r"^\| `HEADROOM_(\w+)` \| ?`?([^`|]*?)`? \|",
                        (ROOT / "docs/settings.md").read_text(), re.M)
    assert listed == declared and len(declared) > 5


def anchors_of(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose, re.M)}


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or anchor and anchor not in anchors_of(target):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_every_kind_of_finding_is_explained():
    kinds = documented_kinds()
    explained = (DOCS / "findings.md").read_text()
    assert len(kinds) > 30 and [kind for kind in kinds if f"`{kind}`" not in explained] == []


def test_the_worked_example_of_metrics_is_what_the_report_gives(headroom):
    example = (DOCS / "metrics.md").read_text().partition("## The window")[0]
    times = re.findall(r"^\| Rank \d, (main|worker)" + r" \| (\d)" * 5, example, re.M)
    threads = [dict(zip(["useful_s", "mpi_s" if role == "main" else "mpi_idle_s", "idle_s",
                         "omp_imbalance_s", "omp_overhead_s"], map(int, seconds)))
               for role, *seconds in times]
    run = Synthetic()
    for rank in range(2):
        run.rank(10, threads[2 * rank:2 * rank + 2])
        run.mpi_call("MPI_Allreduce", threads[2 * rank]["mpi_s"], transfer_s=1, rank=rank)
    report = headroom.report(run.write(headroom.new_name()), "--view", "efficiency")
    figures = {**report["efficiency"], **report["speedups"]}
    stated = dict(re.findall(r"^\| `(\w+)` \|.*\| ([\d.]+) \|$", example, re.M))
    assert len(stated) == 16 and stated == {key: f"{figures[key]:.2f}" for key in stated}


def test_the_readme_is_short_and_says_what_its_figures_rest_on():
    readme = (ROOT / "README.md").read_text()
    assert len(readme.splitlines()) <= 100
    cost = " ".join(readme.partition("## Cost")[2].partition("\n## ")[0].split())
    assert "calculated" in cost and "clock" in cost
    assert re.search(r"largest job[^.]* \d[\d,]* ranks", cost)


def test_the_manual_has_a_way_in():
    index = (DOCS / "README.md").read_text()
    assert re.findall(r"^## (.*)", index, re.M) == ["How to", "Reference"]
    assert [page.name for page in DOCS.glob("*.md")
            if page.name != "README.md" and f"({page.name}" not in index] == []
    assert "(tutorial.md)" in index and "(troubleshooting.md)" in index
    assert "on-a-cluster-without-root" in anchors_of(DOCS / "install.md")
    assert [page.name for page in DOCS.glob("*.md")
            if "\n## `headroom run" in page.read_text()] == ["running.md"]


def test_the_glossary_has_the_short_forms():
    entries = re.findall(r"^\| ([^|]+) \|", (DOCS / "glossary.md").read_text(), re.M)
    words = set(re.findall(r"\w+", " ".join(entries)))
    assert {"PU", "POP", "ABI", "BLAS", "DWARF", "IPC", "NUMA", "OMPT", "PAPI", "SMT"} <= words


def test_the_manual_has_no_diary():
    diary = r"Against the targets|\| Target \||In a `perf` profile"
    assert [page.name for page in DOCS.glob("*.md") if re.search(diary, page.read_text())] == []
