"""Source text on the page, for a program that was really built and run."""

import shutil

import pytest
from selenium.webdriver.common.by import By

from support.harness import PROGRAMS, call, row

CALL = "dot(seconds); /* </script><b>&amp; */"


def marked(browser):
    return [text.strip() for text in browser.texts('.marked [data-key="text"]')]


def test_a_box_leads_to_its_text_with_time_in_the_margin(browser, visit, two_callers):
    report = visit("report", two_callers)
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


def test_text_scrolls_on_a_phone_and_wraps_on_paper(browser, visit, two_callers):
    overflow = "e.scrollWidth > e.clientWidth"
    with browser.as_wide_as(390):
        visit("report", "--view", "source", two_callers)
        assert browser.script("return document.documentElement.scrollWidth") <= 390
        assert any(browser.each(".listing .scroller[tabindex]", overflow))
        visit("report", "--view", "source", two_callers, media="print")
        assert not any(browser.each(".listing .scroller", overflow))
        assert not browser.find("#source_files").is_displayed()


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


def test_a_page_to_share_holds_no_text(browser, visit, two_callers):
    visit("report", "--no-source", two_callers)
    assert "left out by --no-source" in browser.find("#view-source").text
    assert "dot(seconds)" not in browser.driver.page_source
