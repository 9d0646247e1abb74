"""The flame graphs of `headroom report` and `headroom compare`."""

import numpy
import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from support.flames import repeated, two_ranks, with_paths
from support.sets import save, serial
from support.synthetic import Synthetic, rows_array, table_array, write_arrays

TOP_DOWN = [{"All ranks": 100}, {"main": 95, "[unknown callers]": 5},
            {"solve": 85, "output": 10, "lost": 5}]


@pytest.fixture
def page(visit, tmp_path):
    return lambda run, *options, **emulation: visit(
        "report", run.write(tmp_path / "run.h5"), *options, **emulation)


def rows(browser):
    """For each row of the graph, each name with the percentage of the width that it has."""
    found = {}
    for level, name, width in browser.each(
            ".flame", "[e.ariaLevel, e.textContent, e.offsetWidth / e.parentNode.offsetWidth]"):
        row = found.setdefault(int(level), {})
        row[name] = row.get(name, 0) + round(100 * width)
    return [found[level] for level in sorted(found)]


def box(browser, name):
    return browser.find(".flames").find_element(By.XPATH, f'./*[. = "{name}"]')


def zoomed(browser):
    return browser.texts(".zoomed > :not(.trail)")


def address(browser):
    return browser.script("return location.hash")


def test_widths_are_times_and_a_click_zooms(browser, page):
    page(two_ranks())
    assert rows(browser) == [*TOP_DOWN, {"MPI_Allreduce": 40, "dot": 40, "exp": 5}]
    assert browser.texts(".flame.unwound") == ["[unknown callers]"]
    assert browser.texts("#flames .legend li") == [
        "User code", "Libraries", "Inside MPI", "Path cut short"]
    box(browser, "solve").click()
    assert rows(browser)[2:] == [{"solve": 100}, {"MPI_Allreduce": 47, "dot": 35, "exp": 6}]
    assert zoomed(browser) == [
        "solve", "cg.c:42 in app · 17.0 s, 85.0% of all · Itself: 2.00 s · Inside MPI: 8.00 s"]
    browser.control("#flames", "Reset zoom").click()
    assert rows(browser)[:3] == TOP_DOWN


def test_bottom_up_splits_a_function_among_its_callers(browser, page):
    page(two_ranks())
    browser.control("#flames", "Bottom-up").click()
    assert rows(browser)[1] == {"dot": 40, "MPI_Allreduce": 40, "solve": 10, "exp": 5, "lost": 5}
    box(browser, "dot").click()
    assert rows(browser)[2:] == [{"solve": 75, "output": 25}, {"main": 100}]


def test_a_search_counts_recursion_once(browser, page):
    page(with_paths({"main;walk;visit;walk": 3, "main;walk": 1, "main;other": 4}))
    browser.find("#flames input").send_keys(" WALK ")
    assert browser.texts(".flame.found") == ["walk", "walk"]
    assert browser.texts("#flames .status") == ["Paths through WALK: 4.00 s, 50.0% of all."]
    browser.find("#flames input").send_keys("(.*")
    assert browser.texts("#flames .status") == ["No path has WALK (.*."]


def test_the_address_holds_the_state(browser, page):
    page(two_ranks())
    Select(browser.find("#flames select")).select_by_visible_text("Rank 1")
    assert rows(browser)[0] == {"Rank 1": 100}
    assert rows(browser)[3] == {"MPI_Allreduce": 60, "dot": 30}
    browser.control("#flames", "Bottom-up").click()
    box(browser, "dot").click()
    browser.find("#flames input").send_keys("output")
    before = rows(browser)
    assert before[2] == {"solve": 67, "output": 33}
    browser.driver.refresh()
    assert rows(browser) == before and browser.texts(".flame.found") == ["output"]
    assert browser.find("#flames input").get_property("value") == "output"
    browser.driver.back()
    browser.until(lambda: browser.texts(".flame.found") == [])
    assert rows(browser) == before
    browser.driver.back()
    browser.until(lambda: zoomed(browser)[0] == "Rank 1")
    browser.script("location.hash = '#flames?rank=9&zoom=x.77&direction=sideways'")
    browser.until(lambda: rows(browser)[:3] == TOP_DOWN)


def test_the_keyboard_moves_as_the_arrows_point(browser, page):
    page(two_ranks())
    browser.control("#flames", "Reset zoom").send_keys(Keys.TAB)
    for keys, name in [(Keys.DOWN * 2, "solve"), (Keys.RIGHT, "output"), (Keys.DOWN, "dot"),
                       (Keys.HOME, "MPI_Allreduce"), (Keys.UP, "solve")]:
        browser.keys(keys)
        assert browser.texts('.flame[aria-selected="true"]') == browser.texts("#tip b") == [name]
    browser.keys(Keys.ENTER)
    assert zoomed(browser)[0] == "solve"
    browser.keys(Keys.BACKSPACE)
    assert zoomed(browser)[0] == "main"
    assert browser.script("return document.activeElement.className") == "flames"


def test_links_tell_functions_of_one_name_apart(browser, page):
    run = Synthetic()
    run.rank(4)
    for caller, file, seconds in [("east", "/src/east.c", 3), ("west", "/src/west.c", 1)]:
        run.path("main", caller, run.function("helper", file=file, line=7), cpu_s=seconds)
    page(run)
    box(browser, "west").click()
    box(browser, "helper").click()
    browser.control(".zoomed", "Lines").click()
    browser.until(lambda: browser.column("lines", "source") == ["west.c:7"])
    browser.back()
    assert zoomed(browser)[0] == "helper"
    browser.control(".zoomed", "Function").click()
    browser.until(lambda: browser.column("functions", "coverage") == ["25.0%"])
    browser.control("#functions tbody", "paths").click()
    browser.until(lambda: browser.texts(".flame.found") == ["helper"])
    assert browser.texts("#flames .status") == ["Paths through helper: 1.00 s, 25.0% of all."]


def test_on_a_phone_names_keep_what_tells_them_apart(browser, page):
    long = "solver::Euler<std::vector<double> >::compute_the_numerical_flux_"
    with browser.as_wide_as(390):
        page(with_paths({f"main;{long}{axis}(int, double*)": 1 for axis in "xyz"}))
        assert browser.script("return document.documentElement.scrollWidth") <= 390
        assert browser.each('.flame[aria-level="3"] span:last-child',
                            "e.getBoundingClientRect().right < "
                            "e.parentNode.getBoundingClientRect().right && e.innerText") == [
            "ux_x", "ux_y", "ux_z"]
        assert min(browser.each(".flame, #flames .tools > *", "e.offsetHeight")) >= 24
        browser.find('.flame[aria-level="3"]').click()
        assert zoomed(browser)[0] == f"{long}x(int, double*)"


def test_a_label_is_as_short_as_its_neighbours_allow(browser, page):
    page(with_paths({"main;md::Pair::force(int);md::Pair::force(int) [OpenMP body 2]": 4,
                     "main;md::pack(int)": 2, "main;md::pack(double)": 2,
                     "main;md::io::dump()": 2}))
    assert rows(browser)[2:] == [
        {"Pair::force": 40, "md::pack‹int›": 20, "md::pack‹double›": 20, "io::dump": 20},
        {"[omp 2]": 40}]


@pytest.mark.parametrize("media, scheme", [("screen", "light"), ("screen", "dark"),
                                           ("print", "dark")])
def test_names_are_legible_in_each_theme(browser, page, media, scheme):
    page(two_ranks(), media=media, scheme=scheme)
    assert min(browser.contrasts(".flame")) >= 4.5
    assert browser.find(".flames").is_displayed()
    assert browser.find("#flames .tools").is_displayed() == (media == "screen")


def test_hostile_names_stay_text(browser, page):
    names = ["</script><img src=x onerror=alert(1)>", "a&zoom=1#b", "evil\u202ename"]
    page(with_paths({f"main;{name}": 3 - i for i, name in enumerate(names)}))
    for i, name in enumerate(names):
        browser.driver.find_elements(By.CSS_SELECTOR, '.flame[aria-level="3"]')[i].click()
        assert zoomed(browser)[0] == name.replace("\u202e", "\\u202e")
        browser.control("#flames", "Reset zoom").click()
    browser.find("#flames input").send_keys(names[1])
    browser.driver.refresh()
    assert browser.texts(".flame.found") == [names[1]] and browser.texts("img") == []


def test_time_without_a_core_is_said_to_be_missing(browser, page):
    run = Synthetic()
    run.rank(3, [{"cpu_s": 1, "runnable_s": 2}])
    run.path("main", cpu_s=1)
    page(run, "--view", "calls")
    assert browser.texts("#flames .note") == [
        "Threads waited about 2.00 s for a core in their own code, which no path holds."]


def test_a_profile_without_paths_says_so(browser, page):
    page(serial({"solve": 1}))
    assert "has no call paths" in browser.find("#view-calls").text
    assert browser.texts(".flames") == []


def bushy(path, ranks, callers, leaves, straggler):
    """main calls each caller and that each leaf, for 1 ms. The straggler is 10 s longer in main."""
    run = Synthetic(ranks=ranks, mpi_library="Test MPI 1.0")
    for caller in range(callers):
        for leaf in range(leaves):
            run.path("main", f"caller{caller}", f"leaf{leaf}", cpu_s=0.001)
    run.path("main", cpu_s=0)
    arrays = {table: rows_array(table, found) for table, found in run.tables.items()}
    del arrays["samples"]
    for table in ["contexts", "path_times"]:
        arrays[table] = numpy.tile(arrays[table], ranks)
        arrays[table]["rank"] = numpy.repeat(numpy.arange(ranks), len(arrays[table]) // ranks)
    arrays["path_times"]["time_s"][(straggler + 1) * (callers * leaves + 1) - 1] = 10
    each = numpy.arange(ranks)
    busy_s = 0.001 * callers * leaves + 10 * (each == straggler)
    arrays["ranks"] = table_array("ranks", ranks, rank=each, window_s=busy_s, complete=1)
    arrays["threads"] = table_array("threads", ranks, rank=each, useful_s=busy_s, cpu_s=busy_s)
    return write_arrays(path, arrays)


def test_a_large_run_keeps_its_totals_and_its_straggler(browser, headroom, tmp_path):
    profile = bushy(tmp_path / "run.h5", ranks=50, callers=50, leaves=200, straggler=37)
    headroom("report", "--view", "calls", "-o", "page.html", profile)
    assert (tmp_path / "page.html").stat().st_size < 3e6
    browser.open(tmp_path / "page.html")
    # The others wait for the straggler in MPI_Finalize.
    assert zoomed(browser)[1] == "1,000 s, 100.0% of all · Inside MPI: 490 s"
    assert "[small calls]" in browser.texts(".flame") and "--rank N" in browser.find("#flames").text
    Select(browser.find("#flames select")).select_by_visible_text("Rank 37")
    box(browser, "main").click()
    assert "20.0 s, 100.0% of all · Itself: 10.0 s" in zoomed(browser)[1]

    headroom("report", "--view", "calls", "--rank", 22, "-o", "page.html", profile)
    browser.open(tmp_path / "page.html")
    assert zoomed(browser) == ["Rank 22", "20.0 s, 100.0% of all · Inside MPI: 10.0 s"]


def test_the_difference_graph_colours_only_what_changed(browser, visit, tmp_path):
    before = {"main;grows": 20, "main;shrinks": 30, "main;stays": 20, "main;goes": 10}
    after = {"main;grows": 30, "main;shrinks": 20, "main;stays": 20.4, "main;comes": 10}
    visit("compare", repeated(tmp_path / "old", before), repeated(tmp_path / "new", after))
    assert rows(browser)[2] == {"grows": 30, "shrinks": 30, "stays": 20, "comes": 10, "goes": 10}
    assert browser.texts(".flame.poor") == ["grows", "comes"]
    assert browser.texts(".flame.good") == ["shrinks", "goes"]
    assert min(browser.contrasts(".flame")) >= 4.5
    browser.control("#paths tbody", "grows").click()
    assert zoomed(browser) == ["grows", "app · 20.0 s to 30.0 s · +50.0% slower"]
    assert set(browser.column("paths", "name")) == {"grows", "shrinks", "comes", "goes"}


def test_a_suites_graph_opens_at_its_largest_change(browser, visit, tmp_path):
    for side, times in [("old", [10, 10, 10]), ("new", [10, 12, 15])]:
        for name, seconds in zip("abc", times):
            for factor in [0.99, 1, 1.01]:
                save(with_paths({"main;solve": seconds * factor}, program=f"/opt/{name}"),
                     tmp_path / side / f"{name}{factor}.h5")
    with browser.as_wide_as(390):
        visit("compare", "old", "new")
        assert browser.each("#paths .scroller", "e.scrollWidth - e.clientWidth") == [0]
    assert browser.texts("#flames option") == [f"{name}, r0 to r1" for name in "cba"]
    assert zoomed(browser)[0] == "c, r0 to r1"
