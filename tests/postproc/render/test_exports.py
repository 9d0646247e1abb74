"""Call paths as folded stacks, and for speedscope and pprof, read by those tools themselves."""

import json
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from support.browser import Browser
from support.flames import stacks_of, two_ranks, with_paths
from support.harness import call
from support.npm import npm_package
from support.sets import serial
from support.synthetic import IS_BLOCKED, MPI, Synthetic

FORMATS = ["folded", "speedscope", "pprof"]
FLAMEGRAPH_PL = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
AWKWARD = ["<[u8; 4] as Sum>::sum", "two\nlines 7", "</text><script>&", "a\x1b[31m\u009b", "né\"\\"]


@pytest.fixture
def profile(tmp_path):
    return two_ranks().write(tmp_path / "run.h5")


@pytest.fixture
def awkward(tmp_path):
    run = Synthetic()
    run.rank(15)
    for seconds, name in enumerate(AWKWARD, 1):
        run.path("main", name, cpu_s=seconds)
    return run.write(tmp_path / "awkward.h5")


def folded(headroom, *arguments):
    lines = headroom("report", "--format", "folded", *arguments).stdout.split("\n")[:-1]
    stacks = {stack: int(count) / 1e6 for stack, count in (line.rsplit(" ", 1) for line in lines)}
    assert len(stacks) == len(lines)
    return stacks


def test_folded_stacks_count_mpi_time_once(headroom, profile):
    assert folded(headroom, profile) == stacks_of(0, 1)
    assert folded(headroom, "--rank", " 1 ", profile) == stacks_of(1)


def test_a_function_narrows_the_stacks_to_those_through_it(headroom, profile):
    assert folded(headroom, "--function", "dot", profile) == {
        "main;solve;dot": 6, "main;output;dot": 2}
    assert folded(headroom, "--function", "solve", "--rank", 1, profile) == {
        stack: seconds for stack, seconds in stacks_of(1).items() if "solve" in stack}


def test_blocked_time_counts_except_on_threads_that_only_help(headroom, tmp_path):
    run = Synthetic()
    run.rank(3, [{"cpu_s": 1}, {"role": MPI, "team_member": 0, "idle_s": 3, "cpu_s": 0}])
    run.path("main", "solve", cpu_s=1)
    run.path("main", "read", cpu_s=2, activity=IS_BLOCKED)
    run.path("listener", "poll", cpu_s=3, thread=1, activity=IS_BLOCKED)
    assert folded(headroom, run.write(tmp_path / "run.h5")) == {"main;solve": 1, "main;read": 2}


def test_exports_keep_every_path(headroom, tmp_path):
    paths = {f"main;{'f' * 2000}{i}": 0.001 * (i + 1) for i in range(600)}
    assert folded(headroom, with_paths(paths).write(tmp_path / "run.h5")) == pytest.approx(paths)


def flamegraph_boxes(headroom, profile):
    """The names and seconds in the picture that flamegraph.pl draws."""
    headroom("report", "-o", "stacks.folded", profile)
    drawn = call(["perl", FLAMEGRAPH_PL, "stacks.folded"], cwd=headroom.folder)
    assert drawn.stderr == ""
    titles = ElementTree.fromstring(drawn.stdout).iter("{http://www.w3.org/2000/svg}title")
    boxes = (re.fullmatch(r"(.*) \(([\d,]+) samples, .*\)", title.text) for title in titles)
    return sorted((box[1], int(box[2].replace(",", "")) / 1e6) for box in boxes)


def test_flamegraph_pl_draws_them(headroom, profile, awkward):
    assert flamegraph_boxes(headroom, profile) == sorted([
        ("all", 20), ("main", 19), ("solve", 17), ("MPI_Allreduce", 8), ("dot", 6), ("exp", 1),
        ("output", 2), ("dot", 2), ("[unknown callers]", 1), ("lost", 1)])
    boxes = {seconds: name for name, seconds in flamegraph_boxes(headroom, awkward)}
    assert sorted(boxes) == [1, 2, 3, 4, 5, 15]
    # It turns angle brackets into round ones.
    assert [boxes[seconds] for seconds in (1, 2, 3)] == [
        "([u8: 4] as Sum)::sum", "two\\nlines_7", "(/text)(script)&"]
    assert boxes[4].isprintable()


def pprof(headroom, profile, *options):
    headroom("report", "-o", "run.pb.gz", profile)
    result = call(["go", "tool", "pprof", "-unit=s", *options, "run.pb.gz"], cwd=headroom.folder,
                  env={"HOME": headroom.folder})
    assert result.stderr == ""
    return result.stdout


def test_pprof_reads_them(headroom, profile, awkward):
    traces = re.split(r"-+\+-+\n", pprof(headroom, profile, "-traces"))[1:-1]
    found = (re.fullmatch(r" *([\d.]+)s +(.*)\n", trace, re.S) for trace in traces)
    assert {";".join(re.split(r"\n +", trace[2])[::-1]): float(trace[1])
            for trace in found} == stacks_of(0, 1)
    top = pprof(headroom, profile, "-top", "-filefunctions")
    assert re.search(r" 2s +10.00% .* 17s +85.00% +solve /src/cg.c", top)
    raw = pprof(headroom, awkward, "-raw")
    assert all(name in raw for name in AWKWARD)


@pytest.fixture
def speedscope(tmp_path):
    """A function that loads a file into speedscope, and gives its table of functions."""
    package = npm_package(tmp_path, "speedscope", "1.25.0")
    browser = Browser(tmp_path / "chromium", webgl=True)

    def table_of(file):
        browser.open(package / "dist/release/index.html")
        browser.until(lambda: browser.texts("#file"))
        browser.find("#file").send_keys(str(file))
        browser.until(lambda: "Sandwich" in browser.find("body").text)
        browser.keys("3")
        browser.until(lambda: len(browser.texts("tr")) > 1)
        rows = browser.each("tr:has(td)", "[...e.cells].map((cell) => cell.textContent)")
        return {name: (float(total.split("s")[0]), float(own.split("s")[0].rstrip("n")))
                for total, own, name in rows}
    yield table_of
    browser.driver.quit()


def test_speedscope_reads_them(headroom, profile, awkward, speedscope, tmp_path):
    expected = {"main": (19, 0), "solve": (17, 2), "MPI_Allreduce": (8, 8), "dot": (8, 8),
                "output": (2, 0), "exp": (1, 1), "[unknown callers]": (1, 0), "lost": (1, 1)}
    headroom("report", "-o", "run.speedscope.json", profile)
    assert speedscope(tmp_path / "run.speedscope.json") == expected
    headroom("report", "--format", "speedscope", "-o", "any.json", awkward)
    assert set(speedscope(tmp_path / "any.json")) == {"main", *AWKWARD}


def test_speedscope_gets_files_and_lines(headroom, profile):
    file = json.loads(headroom("report", "--format", "speedscope", "--rank", 0, profile).stdout)
    frames, (sampled,) = file["shared"]["frames"], file["profiles"]
    assert {"name": "solve", "file": "/src/cg.c", "line": 42} in frames
    assert sampled["name"] == "app: Rank 0"
    assert {";".join(frames[i]["name"] for i in stack): weight
            for stack, weight in zip(sampled["samples"], sampled["weights"])} == stacks_of(0)


@pytest.mark.parametrize("name", FORMATS)
def test_a_profile_without_paths_says_so_and_keeps_the_old_file(headroom, tmp_path, name):
    (tmp_path / "out").write_text("kept")
    old = serial({"solve": 1}).write(tmp_path / "old.h5")
    refusal = headroom("report", "--format", name, "-o", "out", old, status=2).stderr
    assert "has no call paths" in refusal and "Run the program again" in refusal
    assert (tmp_path / "out").read_text() == "kept"


@pytest.mark.parametrize("arguments, cause", [
    (["report", "--format", "folded", "--rank", "2"], "no rank 2; the run had 2 ranks"),
    (["report", "--format", "folded", "--rank", "0-1"], "the number of one rank"),
    (["report", "--format", "folded", "--view", "mpi"], "only the calls view"),
    (["report", "--format", "pprof", "--table", "mpi"], "without --table"),
    (["compare", "--format", "folded", "run.h5"], "of `headroom report`"),
])
def test_what_cannot_be_exported_is_refused(headroom, profile, arguments, cause):
    result = headroom(*arguments, profile, status=2)
    assert cause in result.stderr and result.stdout == ""


def test_pprof_is_not_written_to_a_terminal(headroom, profile):
    command = f"{headroom.command} report --format pprof {profile}"
    assert "name a file with -o" in call(["script", "-qec", command, "/dev/null"], status=2).stdout
