"""Debian's tuned BLAS libraries, beside the system's reference one."""

import pytest

from support.harness import TESTS, call


@pytest.fixture(scope="session")
def blas(tmp_path_factory):
    """Gives the variables that select one, such as openblas-serial, blis-serial or atlas."""
    folder = tmp_path_factory.mktemp("blas")
    if call([TESTS / "testbed/unpack-blas", folder], status=None).returncode:
        pytest.skip("apt-get could not download OpenBLAS, BLIS and ATLAS")
    return lambda name: {"LD_LIBRARY_PATH": folder / name}
