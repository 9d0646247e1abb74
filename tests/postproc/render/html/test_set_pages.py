"""The pages of `headroom scaling` and `headroom compare`."""

import re

import pytest
from selenium.webdriver.common.keys import Keys

from support.harness import row
from support.sets import fail, repeats, side_of, sweep_of
from support.synthetic import Synthetic

HOSTILE = "<img src=x onerror=alert(1)></script>"
JITTERS = [0.99, 1, 1.01]


@pytest.fixture
def sweep(tmp_path):
    """Amdahl's law with a serial fraction of 0.2, and 10 s on one thread."""
    (tmp_path / "sweep").mkdir()
    for threads in [1, 2, 4, 8]:
        for jitter in JITTERS:
            run, share_s = Synthetic(name=HOSTILE), 8 / threads * jitter
            run.rank(window_s=2 * jitter + share_s,
                     threads=[{}] + [{"useful_s": share_s}] * (threads - 1))
            run.sample(run.function(HOSTILE), cpu_s=2 * jitter)
            run.write(tmp_path / f"sweep/{threads}-{jitter}.h5")
    return tmp_path / "sweep"


@pytest.fixture
def sides(tmp_path):
    """One function gets 50% slower, one 25% faster, and one stays."""
    for side, seconds in {"old": [40, 40, 20], "new": [60, 30, 20]}.items():
        (tmp_path / side).mkdir()
        for jitter in JITTERS:
            run = Synthetic()
            run.rank(window_s=sum(seconds) * jitter)
            for name, cpu_s in zip([HOSTILE, "gains", "stays"], seconds):
                run.sample(run.function(name), cpu_s=cpu_s * jitter)
            run.write(tmp_path / side / f"{jitter}.h5")
    return "old", "new"


def helps(metrics, *unused):
    """Of the rows that apply to the runs."""
    return [metric["help"] for metric in metrics if not metric["key"].startswith(unused)]


def test_scaling_page(browser, visit, sweep):
    study = visit("scaling", sweep)
    assert browser.texts("h1") == [HOSTILE] and browser.texts("img") == []
    assert browser.column("points", "speedup") == ["1.00×", "1.67×", "2.50×", "3.33×"] == [
        f"{point['speedup']:.2f}×" for point in study["points"]]
    assert browser.texts(".tile b") == ["3.33×", "0.42", "20.0%", "5.00×"]
    assert browser.column("functions", "name") == [HOSTILE]
    assert browser.texts("#efficiency_tree tbody .explained") == helps(
        study["efficiency_tree"], "mpi")

    chart = "#points figure:first-child"
    assert [label.split(",")[0] for label in browser.texts(f"{chart} .legend li")] == [
        "Ideal", "Amdahl's law", "Universal scalability law", "Measured"]
    assert len(browser.texts(f"{chart} .whisker")) == 4 and browser.texts(f"{chart} .band")
    browser.find(chart).send_keys(Keys.END)
    assert browser.texts("#tip > *") == ["Layout 1x8", "3.33× in 3.00 s", "Repeats: 3.30× to 3.37×"]

    assert "32" in browser.texts(f"{chart} text")
    browser.control("#points", "Measured range").click()
    assert "32" not in browser.texts(f"{chart} text")
    browser.control("#points thead", "Time").click()
    browser.control("#points thead", "Time").click()
    assert browser.column("points", "threads") == ["8", "4", "2", "1"]


def test_compare_page(browser, visit, sides):
    comparison = visit("compare", *sides)
    names = [HOSTILE, "stays", "gains"]
    assert browser.texts("#symbols .label") == names and browser.texts("img") == []
    assert browser.texts("#symbols .remark") == ["+50.0% slower", "0.0% no change", "-25.0% faster"]
    assert browser.column("symbols", "variability") == [
        row(comparison["symbols"], name=name)["variability"] for name in names]
    assert HOSTILE in browser.find("#runs .lead").text
    assert browser.texts(".tile b") == [f"{row(comparison['runs'], run='r1')['speedup']:.2f}×"]
    assert browser.texts("#categories .remark") == ["100 s", "110 s"]
    assert browser.texts("#metrics tbody .explained") == helps(comparison["metrics"], "mpi", "omp")

    def span(selector):
        return browser.each(selector, "[e.style.left, e.style.width].map(parseFloat)")[0]
    faster_from, faster = span("#symbols .change .good")
    slower_from, slower = span("#symbols .change .poor")
    assert slower_from == 50 and faster_from + faster == pytest.approx(50, abs=0.02)
    assert slower / faster == pytest.approx(2, rel=0.01)
    noise = 2 * row(comparison["symbols"], name=HOSTILE)["noise"]
    assert span("#symbols .noise")[1] / slower == pytest.approx(noise / 0.5, rel=0.01)

    browser.control("#symbols", "gains").click()
    browser.until(lambda: browser.column("functions", "name") == ["gains"])


def test_a_folded_table_leaves_no_empty_heading_on_paper(browser, visit, sides):
    visit("compare", "--view", "verdict", *sides, media="print")
    assert browser.texts("#status summary") == ["The figures: 1 row"]
    assert browser.each("h3", "e.checkVisibility() && e.textContent") == ["Compared runs", False]


def test_one_run_on_each_side_draws_no_noise(browser, visit, sides):
    visit("compare", *[f"{side}/1.h5" for side in sides])
    assert browser.texts("#symbols .remark b") == ["+50.0%", "0.0%", "-25.0%"]
    assert browser.texts(".change .noise, .change .poor, .change .good") == []


def test_a_rejected_fit_is_neither_headlined_nor_drawn(browser, visit, tmp_path):
    visit("scaling", sweep_of(tmp_path / "out", {
        (1, 1): [10], (1, 2): [9], (1, 4): [2.5 / 0.696], (1, 8): ["exit status 3"], (1, 16): [9]}))
    assert browser.texts(".tile b") == ["2.78×", "0.696", "1"]
    assert browser.texts("#points figure:first-child .legend li") == ["Ideal", "Measured"]
    assert browser.column("points", "efficiency")[2] == "0.696"
    assert browser.texts("#skipped .card > *") == [
        str(tmp_path / "out/ranks1-threads8-run1.h5.failed"), "failed to run: exit status 3"]


def test_failed_and_missing_benchmarks_stand_out(browser, visit, tmp_path):
    for number in range(24):
        side_of(tmp_path / "old", [1], f"/opt/b{number}")
        if number < 10:
            side_of(tmp_path / "new", [1], f"/opt/b{number}")
    fail(tmp_path / "new/last.h5", "/opt/b23")
    visit("compare", "old", "new")
    assert browser.column("status", "benchmark")[0] == "b23"
    assert browser.texts("#status .trouble") == ["failed to run"] + ["missing"] * 13
    assert browser.texts(".tile.poor") == ["1Failing in r1", "13Missing from r1"]


def test_the_terminal_too_leaves_out_branches_that_no_run_has(headroom, sweep, sides):
    scaling = headroom("scaling", "--view", "efficiency", sweep).stdout
    assert "Serial code" in scaling and not re.search("MPI|Transfer", scaling)
    assert "Transfer" in headroom("scaling", "--view", "efficiency", "--all", sweep).stdout
    compared = headroom("compare", "--table", "metrics", *sides).stdout
    assert "Parallel efficiency" in compared and not re.search("MPI|Threads", compared)


def test_a_slower_benchmark_is_not_hidden(browser, visit, tmp_path):
    for number in range(20):
        side_of(tmp_path / "old", [10, 10.1, 10], f"/opt/b{number}")
        side_of(tmp_path / "new", [13, 13.1, 13] if number == 19 else [10, 10.1, 10],
                f"/opt/b{number}")
    visit("compare", "--view", "changes", "old", "new")
    assert set(browser.each("tr:has(.trouble)", "e.cells[0].textContent")) == {"b19"}
    assert browser.texts("tr:first-child .trouble") == ["slower"] * 3


def test_a_slower_bar_leaves_its_band_and_a_new_function_has_one(browser, visit, tmp_path):
    repeats(tmp_path / "old", {"solve": 1}, 20)
    repeats(tmp_path / "new", {"solve": 1.08, "check": 0.5}, 20)
    visit("compare", "old", "new")
    assert browser.texts("#symbols .remark") == ["+500 ms new", "+8.0% slower"]
    ends = browser.each("#symbols .change .noise, #symbols .change .poor",
                        "parseFloat(e.style.left) + parseFloat(e.style.width)")
    assert len(ends) == 2 and ends[0] < ends[1]


def test_a_link_tells_functions_of_two_libraries_apart(browser, visit, tmp_path):
    repeats(tmp_path / "old", {"liba.so/init": 4, "libb.so/init": 2}, 2)
    repeats(tmp_path / "new", {"liba.so/init": 4, "libb.so/init": 5}, 2)
    visit("compare", "old", "new")
    browser.control("#symbols tbody", "init").click()
    assert browser.column("functions", "module") == ["libb.so"]
