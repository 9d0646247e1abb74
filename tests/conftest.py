"""Fixtures for every test. TEST_PREFIX names the installed tree under test."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.blas import blas  # noqa: E402, F401
from support.harness import Builder, Headroom  # noqa: E402
from support.mpi import mpi, mpich  # noqa: E402, F401
from support.needs import pytest_collection_finish  # noqa: E402, F401
from support.pythons import python  # noqa: E402, F401
from support.site import site  # noqa: E402, F401
from support.slurm import slurm  # noqa: E402, F401


@pytest.fixture(scope="session")
def prefix():
    named = os.environ.get("TEST_PREFIX")
    if not named:
        pytest.exit("Set TEST_PREFIX to an installed Headroom, or use tests/run", 2)
    return Path(named).resolve()


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return Builder(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def headroom(prefix, tmp_path):
    return Headroom(prefix, tmp_path)
