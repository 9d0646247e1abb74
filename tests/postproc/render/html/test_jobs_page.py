"""The page of `headroom jobs`."""

import pytest
from selenium.webdriver.common.keys import Keys

from support.site_profiles import HOUR, MARCH, three_nodes
from support.synthetic import Synthetic

HOSTILE = "<img src=x onerror=alert(1)>" + "long" * 30


@pytest.fixture
def page(tree, tmp_path):
    for number in range(30):
        tree.add(f"{number}/run.h5", three_nodes(
            number, hours=2 if number == 24 else 1, user=["ada", "bob", HOSTILE][number % 3],
            start=MARCH + 5 * number * HOUR, program=["/app", f"/{HOSTILE}"][number % 3 // 2]))
    (tree.folder / "3/bad.h5").write_text("no")
    tree.run("-o", "page.html")
    return tmp_path / "page.html"


def test_pictures_and_links(browser, page):
    browser.open(page)
    assert browser.texts("img") == []
    assert browser.texts(".tile b") == ["744", "~655", "1", "1", "1"]
    assert browser.each(".panel:has(figure)", "e.id") == [
        "totals", "jobs", "findings", "users", "programs", "slurm_jobs", "days", "history",
        "late_nodes"]
    assert browser.column("jobs", "file")[0] == "site/24/run.h5"
    assert browser.texts("#skipped h4") == ["site/3/bad.h5"]
    browser.find("#history figure").send_keys(Keys.END)
    assert browser.texts("#tip > *")[:3] == [
        "24, 2026-03-06 14:00", "7,200 s on 3 threads", "Usually 3,600 s"]

    browser.control("#users tbody", "bob").click()
    browser.driver.refresh()
    assert browser.column("jobs", "user") == ["bob"] * 10


def test_short_runs_outside_slurm_keep_their_folders_and_their_digits(browser, tree, tmp_path):
    for folder, window_s in [("old", 120), ("new", 60)]:
        run = Synthetic()
        run.rank(window_s, pid=window_s)
        tree.add(f"{folder}/1.h5", run)
    tree.run("-o", "page.html")
    browser.open(tmp_path / "page.html")
    assert sorted(browser.texts("#jobs .label")) == ["app new/1.h5", "app old/1.h5"]
    assert sorted(browser.column("jobs", "core_hours")) == ["0.017", "0.033"]
    assert " 0.033 " in tree.run().stdout
