"""Source text on the page, for a program that was really built and run."""

import shutil

import pytest
from selenium.webdriver.common.by import By

from support.harness import PROGRAMS, Headroom, call, row
from support.npm import npm_package

CALL = "dot(seconds); /* </script><b>&amp; */"


@pytest.fixture(scope="module")
def profile(prefix, build, tmp_path_factory):
    program = build("mpicc -O2 -g two_callers.c", "two_callers")
    return Headroom(prefix, tmp_path_factory.mktemp("listing")).profile(program, 0.2, ranks=1)


def marked(browser):
    return [text.strip() for text in browser.texts('.marked [data-key="text"]')]


def test_a_box_leads_to_its_text_with_time_in_the_margin(browser, visit, profile):
    report = visit("report", profile)
    browser.find(".flames").find_element(By.XPATH, './*[. = "check"]').click()
    browser.control(".zoomed", "Source").click()
    assert marked(browser) == [CALL] and browser.texts(".listing b") == []
    share = row(report["source_lines"], text=f"    {CALL}")["callee_coverage"]
    assert share == pytest.approx(1 / 3, abs=0.1)
    assert browser.texts('.marked [data-key="callee_coverage"]') == [f"{100 * share:.1f}%"]

    browser.driver.refresh()
    assert marked(browser) == [CALL]
    browser.control("#source_lines", "Show all").click()
    assert marked(browser) == [] and "BURNER(dot)" in browser.find(".listing").text
    browser.control("#lines tbody", "two_callers.c:").click()
    assert marked(browser) == ["BURNER(dot)"]


def test_text_scrolls_on_a_phone_and_wraps_on_paper(browser, visit, profile):
    overflow = "e.scrollWidth > e.clientWidth"
    with browser.as_wide_as(390):
        visit("report", "--view", "source", profile)
        assert browser.script("return document.documentElement.scrollWidth") <= 390
        assert any(browser.each(".listing .scroller[tabindex]", overflow))
        visit("report", "--view", "source", profile, media="print")
        assert not any(browser.each(".listing .scroller", overflow))
        assert not browser.find("#source_files").is_displayed()


def test_axe_finds_no_fault_in_paths_text_system_and_memory(browser, visit, profile, tmp_path):
    axe = (npm_package(tmp_path, "axe-core", "4.14.1") / "axe.min.js").read_text()
    for scheme in ["light", "dark"]:
        visit("report", profile, scheme=scheme)
        browser.find('.flame[aria-level="3"]').click()
        browser.script(axe)
        faults = browser.driver.execute_async_script(
            "axe.run(arguments[0], {resultTypes: ['violations']}).then(arguments[1])",
            "#view-calls, #view-source, #view-system, #view-memory")
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults["violations"]] == []


def test_text_that_may_be_wrong_says_so_above_itself(browser, visit, headroom, tmp_path):
    shutil.copy(PROGRAMS / "hot.c", tmp_path)
    call(["gcc", "-O1", "-g", "-DITERATIONS=50000", "hot.c", "-o", "hot"], cwd=tmp_path)
    profile = headroom.profile("./hot")
    with (tmp_path / "hot.c").open("a") as source:
        source.write("/* Changed since. */\n")
    visit("report", "--view", "source", profile)
    assert browser.texts(".excerpt") == [] and "Not shown" in browser.find("#source_lines").text
    visit("report", "--view", "source", "--force-source", "--source", ".", profile)
    assert len(browser.texts(".caveat")) == len(browser.texts(".excerpt"))
    assert "may not be the text that was built" in browser.find(".caveat").text


def test_a_page_to_share_holds_no_text(browser, visit, profile, tmp_path):
    visit("report", "--no-source", profile)
    assert "left out by --no-source" in browser.find("#view-source").text
    assert "dot(seconds)" not in (tmp_path / "page.html").read_text()
