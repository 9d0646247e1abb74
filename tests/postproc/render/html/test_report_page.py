"""The page of `headroom report`: its figures, pictures and controls."""

import re

import pytest
from selenium.webdriver.common.keys import Keys

from support.cluster import cluster
from support.synthetic import MPI, Synthetic

HOSTILE = ["</script><script>document.title='taken'</script>", "<img src=x onerror=alert(1)>",
           "<!--<script>", "\"'&amp;{{script}}\\", "a&b=c#d?e%zz"]


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return cluster(tmp_path_factory.mktemp("cluster") / "run.h5", ranks=12, straggler=7)


def widths(browser, selector):
    return browser.each(selector, "parseFloat(e.style.width) / 100")


def tip_of(browser, selector):
    browser.script("document.querySelector(arguments[0])"
                   ".dispatchEvent(new Event('pointermove', {bubbles: true}))", selector)
    return browser.texts("#tip > *")


def test_figures_are_those_of_the_json(browser, visit, profile):
    report = visit("report", profile)
    for record, unit in [("efficiency", ""), ("speedups", "×")]:
        keys = browser.each(f"#{record} .line", "e.dataset.key")
        assert keys == list(report[record])
        assert [text.lstrip("~") for text in browser.texts(f"#{record} .value")] == [
            f"{report[record][key]:.2f}{unit}" for key in keys]
    assert widths(browser, "#efficiency .bar span") == pytest.approx(
        list(report["efficiency"].values()), abs=1e-3)
    assert browser.texts("#findings h4") == [finding["title"] for finding in report["findings"]]
    likely, low, high = (report["run"][f"possible_speedup{end}"] for end in ("", "_low", "_high"))
    assert browser.texts(".tile b") == ["10.0 s", "0.60", f"~{likely:.2f}×"]
    assert browser.texts(".tile span")[2].startswith(f"Possible speedup ({low:.2f} to {high:.2f})")
    assert browser.column("ranks", "useful_s") == [
        f"{rank['useful_s']:.2f} s" for rank in report["ranks"]]
    assert browser.column("mpi", "bytes_sent") == ["11.7 KiB"]

    tables = {key for key, rows in report.items() if isinstance(rows, list) and rows}
    assert tables - {"estimates", "notes", "machines"} <= set(browser.each(".panel", "e.id"))


def test_a_busy_nodes_tiles_are_for_free_cores(browser, visit, tmp_path):
    run = Synthetic()
    run.rank(20, [dict(cpu_s=10, useful_cpu_s=10, runnable_s=10)])
    visit("report", run.write(tmp_path / "busy.h5"))
    assert [text.lstrip("~") for text in browser.texts(".tile b")] == [
        "20.0 s", "10.0 s", "1.00", "2.00×"]
    assert browser.texts(".tile span")[1:3] == ["On free cores", "Efficiency on free cores"]
    assert "as measured" in browser.find("#efficiency").text


def test_pictures_show_the_straggler(browser, visit, profile):
    visit("report", profile)
    assert widths(browser, "#ranks .stack .useful") == pytest.approx(
        [0.58] * 7 + [0.88] + [0.58] * 4)
    assert len(widths(browser, "#threads .stack .useful")) == 60
    assert tip_of(browser, "#timeline .mark") == [
        "Rank 0, from 0 s", "Useful: 58.0%", "MPI: 40.0%", "Threads' waits: 2.0%"]
    assert len(browser.texts("#traffic .mark")) == 2 * 12
    assert tip_of(browser, "#traffic .mark:last-child") == [
        "Rank 11 to rank 0", "10 messages", "1000 B"]
    assert browser.each("#pus .socket", "e.querySelectorAll('.core').length") == [16] * 4
    assert tip_of(browser, "#pus .node:last-child .core:nth-child(6) .pu") == [
        "PU 5 of core 5", "90.0% busy", "1 thread"]
    assert len(browser.texts("#pus .pu.barred")) == 2
    assert tip_of(browser, "#categories .mark") == ["Coverage", "User code: 100.0%"]


def test_tables_sort_filter_and_fold(browser, visit, profile):
    visit("report", profile)
    browser.control("#ranks thead", "Useful").click()
    assert browser.column("ranks", "rank")[0] == "7"
    browser.control("#ranks thead", "Useful").click()
    assert browser.column("ranks", "rank")[-1] == "7"
    assert browser.texts('#ranks [aria-sort="ascending"] button') == ["Useful"]

    search = browser.find("#ranks input")
    search.send_keys("  NODE1 ")
    assert sorted(map(int, browser.column("ranks", "rank"))) == [6, 7, 8, 9, 10, 11]
    search.send_keys("rank = 10")
    assert browser.column("ranks", "rank") == ["10"]
    search.send_keys(" nothing")
    assert browser.texts("#ranks .status") == ["0 of 12 rows. "]

    browser.control("#threads", "The figures").click()
    assert len(browser.column("threads", "rank")) == 12
    browser.control("#threads", "Show 48 more").click()
    assert len(browser.column("threads", "rank")) == 60
    assert browser.column("functions", "samples") == []
    browser.control("#functions", "All columns").click()
    assert browser.column("functions", "samples") == ["90,750"]

    browser.find("#topology .folder").click()
    assert browser.column("topology", "name")[:2] == ["node0", "node1"]


def test_the_keyboard_reaches_controls_help_and_marks(browser, visit, profile):
    visit("report", profile)
    browser.keys(Keys.TAB, Keys.ENTER)
    assert browser.script("return document.activeElement.id") == "content"

    browser.control("nav", "Ranks").send_keys(Keys.ENTER)
    browser.keys(Keys.TAB * 3, Keys.ARROW_RIGHT * 8)
    assert browser.find("#tip").text.startswith("Rank 7\nUseful: 8.80 s")
    browser.keys(Keys.ESCAPE)
    assert not browser.find("#tip").is_displayed()

    browser.keys(Keys.TAB * 2, Keys.ENTER, Keys.ENTER)
    assert browser.column("ranks", "rank")[0] == "11"
    assert browser.texts("#tip > *") == ["Rank", *browser.texts("#ranks th:first-child .explained")]


def test_only_a_pointer_that_moves_takes_the_keyboards_tip(browser, visit, profile):
    visit("report", profile)
    browser.control("nav", "Ranks").send_keys(Keys.ENTER)
    browser.keys(Keys.TAB * 3, Keys.ARROW_RIGHT * 8)
    browser.script("document.body.dispatchEvent(new PointerEvent('pointerover', {bubbles: true}))")
    assert browser.find("#tip").text.startswith("Rank 7")
    browser.move_pointer(1, 300)
    browser.until(lambda: not browser.find("#tip").is_displayed())


def test_every_metric_explains_itself(browser, visit, profile):
    visit("report", profile)
    assert all(browser.each("thead th, .line", "e.querySelector('.explained').textContent"))
    help_text = browser.find("#efficiency .explained")
    assert not help_text.is_displayed()
    browser.find("#explain").click()
    assert "share of all threads' time" in help_text.text


def contrast(browser, selector):
    """WCAG's ratio between the colour of the text and that of a panel."""
    def luminance(colour):
        channels = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
        return sum(weight * ((c + 0.055) / 1.055) ** 2.4
                   for weight, c in zip([0.2126, 0.7152, 0.0722], channels))
    ink = luminance(browser.style(selector, "color")) + 0.05
    paper = luminance(browser.style(".panel", "background-color")) + 0.05
    return paper / ink


@pytest.mark.parametrize("media, scheme, dark", [
    ("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)])
def test_text_is_legible_in_each_theme(browser, visit, profile, media, scheme, dark):
    visit("report", profile, media=media, scheme=scheme)
    for selector in ["h3", ".help", ".trail a", ".worth"]:
        ratio = contrast(browser, selector)
        assert (1 / ratio if dark else ratio) >= 4.5
    assert browser.find("#theme").is_displayed() == (media == "screen")
    if media == "screen":
        browser.find("#theme").click()
        assert (contrast(browser, "h3") > 1) == dark


def test_a_finding_leads_to_its_function_loop_and_line(browser, visit, headroom, build):
    program = build("gcc -O1 -g -DITERATIONS=300000 hot.c", "hot")
    report = visit("report", headroom.profile(program))
    number = next(i for i, finding in enumerate(report["findings"], 1) if finding["line"])
    finding, card = report["findings"][number - 1], f"#findings .card:nth-child({number})"
    assert finding["function"] == "sixty"

    for label, table, key in [("Function", "functions", "name"), ("Loop", "loops", "function")]:
        assert "thirty" in browser.column(table, key)
        browser.control(card, label).click()
        browser.until(lambda: browser.script("return document.activeElement.id") == table)
        assert browser.column(table, key) == ["sixty"]
    browser.control(card, "Source").click()
    assert browser.texts('.marked [data-key="line"]') == [str(finding["line"])]
    browser.back()
    assert browser.column("loops", "function") == ["sixty"]
    assert browser.texts(".marked") == []

    curves = sum(len(m["curve"]) for m in report["loop_metrics"].values() if isinstance(m, dict))
    assert len(browser.texts("#loop_metrics figure:first-child .mark")) == curves > 0
    browser.control("#loop_profiles", "Count").click()
    assert browser.texts("#loop_profiles figure:first-child .remark") == [
        str(row["loops"]) for row in report["loop_profiles"] if row["profile"] == "level"]


def test_hostile_names_stay_text(browser, visit, tmp_path):
    run = Synthetic(name=HOSTILE[0], command=HOSTILE[1], comment=HOSTILE[2])
    run.rank(window_s=20, host=HOSTILE[3])
    for i, name in enumerate([*HOSTILE, "evil\u202ename\x1b", b"bad\xffbyte"]):
        run.sample(run.function(name, file=f"/{HOSTILE[1]}.c", line=i + 1), cpu_s=2 - i / 10)
    visit("report", run.write(tmp_path / "run.h5"))

    assert browser.driver.title == f"{HOSTILE[0]} · Headroom"
    assert browser.texts("h1") == [HOSTILE[0]]
    assert browser.column("functions", "name") == [
        *HOSTILE, "evil\\u202ename\\x1b", "bad\ufffdbyte"]
    assert browser.column("ranks", "host") == [HOSTILE[3]]
    assert browser.each("script, img", "e.type") == ["application/json", "module"]
    browser.find("#functions tbody tr:nth-child(5) a").click()
    browser.until(lambda: browser.column("lines", "function") == [HOSTILE[4]])


def test_what_is_unknown_says_why(browser, visit, tmp_path):
    run = Synthetic()
    run.rank(window_s=2, threads=[{}, {}])
    run.add("notes", topic="openmp", text="the runtime hides its waits")
    visit("report", run.write(tmp_path / "run.h5"))
    assert browser.texts('#efficiency [data-key="omp"] .value') == ["not measured"]
    assert "the runtime hides its waits" in browser.find("#efficiency").text
    assert widths(browser, "#threads .stack .useful") == []


def test_a_count_profile_shows_calls_and_no_efficiency(browser, visit, headroom, build):
    headroom("count", "-o", "count.h5", "--", build("gcc -O2 -g -DITERATIONS=10 hot.c", "hot"))
    visit("report", "count.h5")
    assert browser.column("function_counts", "calls")[:3] == ["600", "300", "100"]
    assert browser.texts("#efficiency .bar, #ranks .stack, .tile") == []
    assert browser.texts("nav a") == [
        "Counts", "Findings", "Efficiency", "Functions", "Loops", "Experiment"]


def test_an_incomplete_run_says_so(browser, visit, tmp_path):
    run = Synthetic(ranks=3)
    for _ in range(2):
        run.rank(window_s=2, complete=0, ending="SIGTERM")
    visit("report", run.write(tmp_path / "run.h5"))
    assert browser.texts(".facts .alarm") == ["incomplete"]
    assert "SIGTERM" in browser.find("#findings .card").text
    assert "0-1" in browser.find("#view-ending tbody").text


def test_means_of_threads_leave_out_those_that_do_not_count(browser, visit, tmp_path):
    run = Synthetic()
    for _ in range(40):
        run.rank(window_s=2, threads=[{}, {"role": MPI, "team_member": 0, "idle_s": 2, "cpu_s": 0}])
    visit("report", run.write(tmp_path / "run.h5"))
    assert widths(browser, "#threads figure:first-child .stack span") == [1] * 40


def test_a_hundred_thousand_threads_keep_their_outliers(browser, headroom, tmp_path):
    page = tmp_path / "page.html"
    headroom("report", "-o", page, cluster(tmp_path / "run.h5", ranks=20_000, straggler=12_345))
    assert page.stat().st_size < 5e6
    browser.open(page)

    assert "100,000 threads" in browser.find(".facts").text
    assert len(browser.texts("#threads figure:first-child .stack")) == 64
    assert browser.texts("#threads figure:last-child .label")[0] == "Rank 12345, thread 0"
    browser.control("#ranks thead", "Useful").click()
    assert browser.column("ranks", "rank")[0] == "12345"
    assert "Of 20,000 rows" in browser.find("#ranks .status").text
    assert browser.texts('#threads tfoot [data-key="useful_s"]') == [
        "5.60 s", "5.80 s", "5.80 s", "9.00 s"]
    assert tip_of(browser, "#traffic .mark")[:2] == ["Ranks 0–312 to ranks 0–312", "3,120 messages"]
    assert tip_of(browser, "#timeline .mark:last-child") == ["Ranks 19987–19999"]
    assert browser.texts("#pus h4")[0] == f"node{12_345 // 6}"
    assert set(browser.each("#pus .node", "e.querySelectorAll('.pu').length")) == {32}
