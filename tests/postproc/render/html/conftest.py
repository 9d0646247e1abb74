import json

import pytest

from support.browser import Browser


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    """Whatever a test does, the console stays silent and nothing is asked for but the page."""
    yield chromium
    assert chromium.complaints() == []
    assert set(chromium.requests()) == {chromium.driver.current_url.split("#")[0]}


@pytest.fixture
def visit(headroom, browser, tmp_path):
    """Opens a command's page, and returns what the same command gives as JSON."""
    def open_page(*command, **emulation):
        headroom(*command, "--format", "html", "-o", tmp_path / "page.html")
        browser.open(tmp_path / "page.html", **emulation)
        return json.loads(headroom(*command, "--format", "json").stdout)
    return open_page
