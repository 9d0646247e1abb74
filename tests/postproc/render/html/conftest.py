import functools
import itertools
import json
from collections import UserDict
from pathlib import Path

import pytest

from support.browser import Browser
from support.harness import Headroom

FORGET_SWITCHES = "localStorage.clear()"


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    """Whatever a test does, the console stays silent and nothing is asked for but the page."""
    yield chromium
    chromium.script(FORGET_SWITCHES)
    chromium.move_pointer(0, 0)  # Else it would hover over the next test's page.
    assert chromium.complaints() == []
    assert set(chromium.requests()) == {chromium.driver.current_url.split("#")[0]}


@pytest.fixture(scope="session")
def two_callers(prefix, build, tmp_path_factory):
    """The profile of a program that was really built and run."""
    program = build("mpicc -O2 -g two_callers.c", "two_callers")
    return Headroom(prefix, tmp_path_factory.mktemp("real")).profile(program, 0.2, ranks=1)


@pytest.fixture(scope="session")
def page_of(prefix, tmp_path_factory):
    """Makes a command's page once, for inputs that do not change."""
    headroom = Headroom(prefix, tmp_path_factory.mktemp("pages"))

    @functools.cache
    def make(*command):
        page = tmp_path_factory.mktemp("page") / "page.html"
        headroom(*command, "-o", page)
        return page
    return make


class LazyJson(UserDict):
    def __init__(self, run):
        self.run = run

    @functools.cached_property
    def data(self):
        return json.loads(self.run().stdout)


@pytest.fixture
def visit(headroom, browser, page_of, tmp_path):
    """Opens a command's page, and returns what the same command gives as JSON."""
    numbers = itertools.count()

    def open_page(*command, **emulation):
        if isinstance(command[-1], Path) and not (tmp_path / command[-1]).is_relative_to(tmp_path):
            page = page_of(*command)
        else:
            page = tmp_path / f"page{next(numbers)}.html"
            headroom(*command, "--format", "html", "-o", page)
        browser.open(page, **emulation)
        return LazyJson(lambda: headroom(*command, "--format", "json"))
    return open_page
