"""What all tables and pictures share: their state in the address, long names, and phones."""

import pytest
from selenium.webdriver.common.keys import Keys

from support.cluster import cluster
from support.findings import in_the_kernel, slow_code
from support.flames import two_ranks, with_paths
from support.sets import repeats, sweep_of
from support.synthetic import Synthetic
from support.troubled import INSTANCES, NAMESAKES

LONG = "solver::Euler<std::vector<double> >::compute_the_numerical_flux_"
PARAMETERS = "(int, double const (*) [3], solver::Mesh const&, solver::Boundary const&)"
NATIVE = ("GNU C17 12.2.0 -march=znver3 -mmmx -mpopcnt -msse -msse2 -msse3 -mssse3 -msse4.1 -mavx "
          "-mavx2 -mno-fma4 -mno-xop -mfma -mno-avx512f -mbmi -mbmi2 -maes -mpclmul -g -O2")


def names(browser):
    return browser.column("functions", "name")


def test_reload_and_back_keep_what_tables_show(browser, visit, tmp_path):
    visit("report", two_ranks().write(tmp_path / "run.h5"))
    browser.control("#ranks thead", "Useful").click()
    browser.control("#ranks thead", "Useful").click()
    browser.control("#functions", "All columns").click()
    browser.control("#functions thead", "Function").click()
    browser.find("#functions input").send_keys("app o")
    shown = names(browser)
    assert shown[:2] == ["dot", "lost"] and "exp" not in shown
    browser.driver.refresh()
    assert names(browser) == shown and browser.column("functions", "samples")
    assert browser.find("#functions input").get_property("value") == "app o"
    assert browser.column("ranks", "rank") == ["1", "0"]

    browser.control("#functions tbody tr:nth-child(2)", "paths").send_keys(Keys.ENTER)
    assert browser.texts(".flame.found") == ["lost"] and names(browser) == shown
    browser.driver.back()
    browser.until(lambda: browser.texts(".flame.found") == [])
    assert browser.column("functions", "name")[1] == "lost"
    assert browser.texts("#functions tr:nth-child(2) :focus") == ["paths"]

    browser.script("location.hash = '#functions?sort=-nothing&rows=x&nowhere.filter=a&file=b'")
    browser.until(lambda: browser.column("ranks", "rank") == ["0", "1"])


@pytest.mark.parametrize("width, media", [(1000, "screen"), (390, "screen"), (700, "print")])
def test_long_names_keep_their_ending_and_their_column(browser, visit, tmp_path, width, media):
    run = with_paths({f"main;a;b;c;{LONG}{axis}{PARAMETERS} [OpenMP body 1]": 1 for axis in "xy"})
    with browser.as_wide_as(width):
        visit("report", run.write(tmp_path / "run.h5"), media=media)
        assert browser.script("return document.documentElement.scrollWidth") <= width
        for table in ["functions", "call_tree"]:
            seen = " ".join(browser.each(f'#{table} [data-key="name"] .name', "e.innerText"))
            assert "numerical_flux_x" in seen and "numerical_flux_y" in seen
            assert "Boundary" not in seen and "[OpenMP body 1]" in seen


def test_a_long_programs_name_does_not_widen_the_page(browser, visit, tmp_path):
    name = "/opt/" + "long_name" * 9
    with browser.as_wide_as(390):
        visit("scaling", sweep_of(tmp_path / "out", {(1, 1): [9], (1, 2): [5]}, name, program=name))
        assert browser.script("return document.documentElement.scrollWidth") <= 390


def test_a_cut_name_gives_its_tip_to_a_tap_and_to_the_keyboard(browser, visit, tmp_path):
    run = Synthetic()
    run.rank(1)
    run.sample(run.function(f"{LONG}x{PARAMETERS}"), cpu_s=1)
    visit("report", "--view", "functions", run.write(tmp_path / "run.h5"))
    browser.find("#functions th:last-child button").send_keys(Keys.TAB)
    assert browser.texts("#tip p") == [f"{LONG}x{PARAMETERS}"]
    browser.find("#categories .mark").click()
    assert browser.find("#tip").is_displayed() and browser.texts("#tip b") == ["Coverage"]


def test_on_a_phone_charts_keep_their_text_and_bars_their_width(browser, visit, tmp_path):
    with browser.as_wide_as(390):
        visit("report", "--view", "timeline", cluster(tmp_path / "run.h5", ranks=4, straggler=1))
        ticks = browser.each(".chart > text.middle", "e.getBoundingClientRect().toJSON()")[:-2]
        assert len(ticks) >= 3 and min(tick["height"] for tick in ticks) >= 11
        assert all(left["right"] < right["left"] for left, right in zip(ticks, ticks[1:]))
        assert set(browser.each("#timeline .spark", "e.role")) == {"img"}

        run = in_the_kernel()
        for row in run.tables["functions"] + run.tables["locations"]:
            row["file"] = row["file"] and "memory_management.cc"
        visit("report", "--view", "memory", run.write(tmp_path / "faults.h5"))
        assert min(browser.each("#memory_lines .stack", "e.offsetWidth")) >= 80

        visit("compare", *(repeats(tmp_path / side, {f"{LONG}x": time_s, f"{LONG}y": 5}, count=2)
                           for side, time_s in [("old", 5), ("new", 9)]))
        assert min(browser.each("#symbols .change", "e.offsetWidth")) >= 150
        assert browser.each("#symbols .label", "e.innerText.slice(-6)") == ["flux_x", "flux_y"]
        assert browser.layout_faults() == []


def test_a_line_does_not_end_inside_a_flag_or_a_figure(browser, visit, tmp_path):
    run = slow_code(tmp_path)
    run.run["command"] = "./a_program_with_options -a -b"
    visit("report", run.write(tmp_path / "run.h5"))
    assert set(browser.each(".unbroken", "getComputedStyle(e, '::before').content")) == {"none"}
    assert browser.script("""
        const broken = new Set(), cards = document.querySelector(".cards");
        const walker = document.createTreeWalker(cards, NodeFilter.SHOW_TEXT);
        while (walker.nextNode()) {
          const node = walker.currentNode;
          for (const {0: word, index} of node.data.matchAll(/(?<!\\S)-\\S+|\\d+ MiB/g)) {
            const range = new Range();
            range.setStart(node, index);
            range.setEnd(node, index + word.length);
            for (let width = 410; width < 550; width += 11) {
              cards.style.width = `${width}px`;
              if (range.getClientRects().length > 1) broken.add(word);
            }
          }
        }
        return [...broken];""") == []
    assert {"-march=znver3", "600 MiB"} <= set(browser.texts(".unbroken"))


def test_call_sites_keep_their_place_and_namesakes_their_difference(browser, visit, tmp_path):
    run = Synthetic(mpi_library="Test MPI 1.0")
    run.rank(20, [dict(mpi_s=12)])
    for line, name in enumerate(NAMESAKES, 1):
        run.mpi_call("MPI_Wait", 1 - line / 100, **run.function(name, file="/a/halo.c", line=line))
        run.sample(run.frame(name), cpu_s=1 - line / 100)
    with browser.as_wide_as(390):
        visit("report", run.write(tmp_path / "run.h5"))
        sites = browser.each('#mpi_sites [data-key="site"]', "e.innerText")
        assert [site.split()[-1] for site in sites] == [f"(halo.c:{n})" for n in range(1, 13)]
        assert browser.each("#mpi_sites td", "e.dataset.key")[:3] == ["function", "share", "site"]
        seen = browser.each("#functions td:first-child .name", "e.innerText")
        assert browser.layout_faults() == []
    assert len(set(seen)) == 12 and seen[5] == "solver::Flux<2>::compute_on_all_faces(long)"
    assert max(map(len, seen)) < min(map(len, NAMESAKES)) / 2


def test_on_a_phone_two_long_texts_stand_below_their_row(browser, visit, tmp_path):
    def overflow(table):
        return browser.each(f"#{table} .scroller", "e.scrollWidth - e.clientWidth")

    run = with_paths({f"main;{LONG}{axis};exchange_the_halo;MPI_Wait": 1 for axis in "xy"})
    run.add("sources", module=run.module(), file="a.c", producer=NATIVE)
    run.sample(run.function("solve", source=0), cpu_s=1)
    profile = run.write(tmp_path / "run.h5")
    with browser.as_wide_as(390):
        visit("report", "--view", "mpi", profile)
        assert len(browser.column("mpi_callers", "called_from")) == 2
        assert overflow("mpi_callers") == [0] and browser.layout_faults() == []
        visit("compare", "--view", "experiment", profile, profile)
        assert "-march=znver3" in browser.find("#experiment").text
        assert overflow("experiment") == [0] and browser.layout_faults() == []


def test_on_a_phone_figures_share_a_line_or_have_their_labels(browser, visit, tmp_path):
    runs = [with_paths(*[{"main;solve": 1 + 8 / ranks}] * ranks).write(tmp_path / f"{ranks}.h5")
            for ranks in (1, 4)]
    figures = ".stacked tbody tr:first-child .number"
    with browser.as_wide_as(390):
        visit("scaling", *runs)
        tops = browser.each(figures, "e.offsetTop")
        assert len(tops) == 4 and len(set(tops)) == 1 and browser.layout_faults() == []
        browser.tap(".panel:has(.stacked) button", "All columns")
        browser.until(lambda: len(browser.texts(figures)) > 4)
        assert '"Lost"' in browser.each(figures, "getComputedStyle(e, '::before').content")
    stranded = browser.each(".unbroken", "e.nextSibling?.textContent[0] ?? ''")
    assert stranded and not set(stranded) & set(".,")


def test_instances_of_a_template_and_files_of_one_name_stay_apart(browser, visit, tmp_path):
    run = Synthetic()
    for rank in range(2):
        run.rank(10, [dict(mpi_s=6 * rank)])
    run.mpi_call("MPI_Barrier", 6, rank=1)
    for name, folder in zip(INSTANCES, "abcd"):
        run.function(name, file=f"/src/{folder}/flux.h", line=1)
        run.path("main", name, cpu_s=2.5)
        run.path("main", name, cpu_s=1, rank=1)
    visit("report", run.write(tmp_path / "run.h5"))
    assert browser.layout_faults() == []
    assert len({name for name in browser.column("call_tree", "name") if "faces" in name}) == 4
    assert sorted(browser.texts(".flame span:last-child"))[-1] == "‹1,VanLeer›"
    assert sorted(browser.column("late_functions", "file")) == [f"{f}/flux.h" for f in "abcd"]
    seen = browser.each("#late_functions td:first-child a", "e.innerText")
    assert sorted(seen)[0] == "ConvectiveFluxOperator<0Superbee>::compute_on_interior_faces(int)"
