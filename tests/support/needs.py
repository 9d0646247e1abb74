"""Tells tests/run which builds the chosen tests use, so that it makes no others.

A test that uses a build which this misses fails, as its variable then names a missing folder."""

import functools
import os
import re
from pathlib import Path


@functools.cache
def builds_named_in(test_file):
    return set(re.findall(r"\bTEST_PREFIX_[A-Z]+", test_file.read_text()))


def needs_of(test):
    """The variables of its builds, and whether it shares the machine."""
    needs = {"TEST_PREFIX", "alone" if test.get_closest_marker("alone") else "shared"}
    parameters = test.callspec.params.values() if hasattr(test, "callspec") else []
    if "mpich" in [*test.fixturenames, *map(str, parameters)]:
        needs.add("MPICH")
    return needs | builds_named_in(test.path)


def pytest_collection_finish(session):
    if "TEST_NEEDS" in os.environ:
        needs = set().union(*map(needs_of, session.items))
        Path(os.environ["TEST_NEEDS"]).write_text("".join(f"{need}\n" for need in sorted(needs)))
