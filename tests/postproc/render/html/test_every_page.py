"""What every kind of page must do in both browsers: on a phone, by keyboard and on paper."""

import base64
import functools
import re

import pytest
from selenium.webdriver.common.keys import Keys

from support.cluster import cluster
from support.firefox import Firefox
from support.flames import repeated
from support.harness import Headroom, call
from support.npm import npm_package
from support.sets import fail, sweep_of
from support.site_profiles import HOUR, MARCH, three_nodes
from support.swept import DIVISIONS, MIB, TRIAD, Swept
from support.troubled import NAMESAKES, deadlocked, threaded

KINDS = ["threaded", "cluster", "source", "roofline", "hung", "scaling", "compare", "tune", "jobs"]
OWN_CHAPTERS = {"cluster": "#traffic, #timeline, #pus, #topology",
                "roofline": "#loop_bounds, #loops"}


@pytest.fixture(scope="module")
def page(prefix, page_of, two_callers, tmp_path_factory):
    """Gives the page of a kind."""
    folder = tmp_path_factory.mktemp("kinds")

    def roofline():
        run = Swept(folder)
        run.sweep("streaming", TRIAD, 4, 200 * MIB, iteration_s=2e-9)
        run.sweep("dividing", DIVISIONS, 3, 200 * MIB, iteration_s=8e-9, phase=1)
        return page_of("report", "--view", "loops", run.write(folder / "loops.h5"))

    def compare():
        sides = [repeated(folder / side, {f"main;{name}": 10 + i * step
                                          for i, name in enumerate(NAMESAKES[:4])})
                 for side, step in [("old", 1), ("new", 4)]]
        fail(folder / "new/broken.h5", "/opt/other")
        return page_of("compare", *sides)

    def tune():
        (folder / "table").write_text("odd A=1")
        (folder / "tune.html").write_text(Headroom(prefix, folder)(
            "tune", "--format", "html", "--candidates", "table", "--try", "odd", "-o", "out", "--",
            "sh", "-c", '[ -z "$A" ]').stdout)
        return folder / "tune.html"

    def jobs():
        (folder / "site").mkdir()
        for number in range(6):
            three_nodes(number, user=f"user{number % 2}", start=MARCH + 9 * number * HOUR,
                        program=f"/{'long' * 20}_{number % 2}").write(folder / f"site/{number}.h5")
        return page_of("jobs", "--no-index", folder / "site")

    makers = {
        "threaded": lambda: page_of("report", threaded().write(folder / "threaded.h5")),
        "cluster": lambda: page_of("report", cluster(folder / "cluster.h5", ranks=3, straggler=1)),
        "source": lambda: page_of("report", "--view", "source", two_callers),
        "hung": lambda: page_of("report", "--view", "waits",
                                deadlocked().write(folder / "hung.h5")),
        "scaling": lambda: page_of("scaling", sweep_of(folder / "sweep", {
            (1, n): [2 + 8 / n, 2.1 + 8 / n] for n in [1, 2, 4, 8]} | {(1, 16): ["SIGKILL"]})),
        "roofline": roofline, "compare": compare, "tune": tune, "jobs": jobs}
    return functools.cache(lambda kind: makers[kind]())


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    browser = Firefox(tmp_path_factory.mktemp("firefox"))
    yield browser
    browser.quit()


@pytest.fixture(params=["browser", "firefox"], ids=["chromium", "firefox"])
def reader(request):
    browser = request.getfixturevalue(request.param)
    yield browser
    assert browser.complaints() == []


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    package = npm_package(tmp_path_factory.mktemp("npm"), "axe-core", "4.14.1")
    return (package / "axe.min.js").read_text()


def chart_widths(reader):
    return reader.each(".chart", "Math.round(e.getBoundingClientRect().width) - "
                                 "e.viewBox.baseVal.width")


def test_it_can_be_read_on_a_phone_and_at_a_desk(reader, page):
    for kind in KINDS:
        with reader.as_wide_as(375):
            reader.open(page(kind))
            assert (kind, reader.layout_faults()) == (kind, [])
        reader.until(lambda: not any(chart_widths(reader)))
        assert (kind, reader.layout_faults()) == (kind, [])


@pytest.mark.parametrize("kind", KINDS)
def test_axe_finds_no_fault(browser, page, axe, kind):
    """Half of the pages are dark and narrow."""
    width, scheme = [(1280, "light"), (390, "dark")][KINDS.index(kind) % 2]
    with browser.as_wide_as(width):
        browser.open(page(kind), scheme=scheme)
        browser.script("""[...document.querySelectorAll(".trail a")].at(0)?.click()""")
        browser.settle()
        faults = browser.script(axe + """;
            const {violations} = await axe.run(arguments[0], {resultTypes: ["violations"]});
            return violations.map(({id, nodes: [one]}) => [id, one.html, one.failureSummary]);
            """, OWN_CHAPTERS.get(kind, "html"))
    assert faults == []


@pytest.mark.parametrize("reader, width", [("browser", 390), ("firefox", 1280)],
                         indirect=["reader"])
def test_evidence_is_on_screen_and_marked(reader, page, width):
    quoted = {"Serial code": "20.0%", "Threads queue": "10.0%", "Some threads": "5.0%",
              "Threads sleep": "12.0%", "Memory grows": "40 MiB"}
    with reader.as_wide_as(width):
        reader.open(page("threaded"))
        titles = reader.texts("#findings h4")
        for start, figure in quoted.items():
            number = next(i for i, title in enumerate(titles, 1) if title.startswith(start))
            link = f"#findings .card:nth-child({number}) a"
            reader.tap(link, "Evidence")
            reader.until(lambda: reader.on_screen(".quotation h4") == [titles[number - 1]])
            assert figure in reader.on_screen(".quotation mark")
            assert reader.texts("#tip:not([hidden])") == []
            assert figure in [text.lstrip("~") for text in reader.on_screen(".cited")]
            reader.back()
            assert reader.on_screen(f"{link}:focus") == ["Evidence"]
            assert reader.texts("mark") == []


def test_a_reload_keeps_all_that_was_chosen(reader, page):
    reader.open(page("cluster"))
    reader.tap("#theme")
    reader.tap("#topology .folder")
    reader.tap("#threads summary")
    reader.tap("#threads th button", "Useful")
    reader.tap("#threads input")
    reader.keys("rank=1")
    shown = reader.texts("#threads tbody tr, #topology tbody tr")
    reader.reload()
    assert reader.column("threads", "useful_s") == [
        "9.00 s", "8.90 s", "8.80 s", "8.70 s", "8.60 s"]
    assert reader.texts("#threads tbody tr, #topology tbody tr") == shown
    assert reader.column("topology", "name") == ["node0"]
    assert reader.each("#threads details", "e.open") == [True]
    assert reader.each("html", "e.className") == ["dark"]
    reader.tap("#theme")

    reader.open(page("scaling"))
    reader.tap("#points button", "Measured range")
    reader.reload()
    assert reader.texts('#points .choice [aria-pressed="true"]') == ["Measured range"]
    assert chart_widths(reader) == [0, 0] and "32" not in reader.texts("#points text")


def test_the_side_bar_marks_the_chapter_that_was_chosen(reader, page):
    reader.open(page("cluster"))
    for chapter in ["Lines", "Counts", "Build", "Experiment"]:
        reader.tap("nav a", chapter)
        assert reader.texts('nav [aria-current="true"]') == [chapter]
    reader.script("document.getElementById('view-system').scrollIntoView()")
    reader.until(lambda: reader.texts('nav [aria-current="true"]') == ["System"])


def test_arrows_move_as_they_point_and_a_first_tap_gives_a_tip(reader, page):
    reader.open(page("cluster"))
    reader.tap("#ranks .mark")
    assert reader.each("#tip:not([hidden]) b", "e.textContent") == ["Rank 0"]
    reader.script("document.querySelector('#timeline figure').focus()")
    for keys, place in [(Keys.RIGHT * 3, "Rank 0, from 1.25 s"), (Keys.DOWN, "Rank 1, from 1.25 s"),
                        (Keys.DOWN * 3, "Rank 2, from 1.25 s"),
                        (Keys.LEFT + Keys.UP, "Rank 1, from 625 ms")]:
        reader.keys(keys)
        assert reader.texts("#tip b") == [place]


@pytest.mark.parametrize("reader, kind, headings", [
    ("browser", "threaded", {"Findings", "OpenMP regions", "Blocked time", "Experiment summary"}),
    ("firefox", "source", {"Source"})], indirect=["reader"])
def test_paper_has_no_empty_headings(reader, page, tmp_path, kind, headings):
    reader.open(page(kind))
    folded = reader.texts(".panel:has(> details:not(.reasons)):not(:has(figure, .note)) h3")
    assert "Call paths" in folded or "Source files" in folded
    (tmp_path / "page.pdf").write_bytes(base64.b64decode(reader.pdf()))
    lines = call(["pdftotext", "-layout", tmp_path / "page.pdf", "-"]).stdout.splitlines()
    lines = {re.sub(r"\s+", " ", line).strip() for line in lines}
    assert headings <= lines
    assert not lines & set(folded) and not any("The figures:" in line for line in lines)
