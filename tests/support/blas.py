"""Debian's tuned BLAS libraries, beside the system's reference one."""

import os
from pathlib import Path

import pytest

from support.harness import TESTS, call


@pytest.fixture(scope="session")
def blas(tmp_path_factory):
    """Gives the variables that select one, such as openblas-serial, blis-serial or atlas."""
    # In the build tree they are downloaded once for all workers and runs.
    folder = Path(os.environ.get("TEST_BUILD") or tmp_path_factory.getbasetemp()).resolve() / "blas"
    done = call([TESTS / "testbed/unpack-blas", folder], status=None, timeout=600)
    if done.returncode:
        pytest.skip(f"apt-get could not download OpenBLAS, BLIS and ATLAS: {done.stderr[-200:]}")
    # Left to itself, OpenBLAS would follow the caller's variable, or not know a new CPU.
    core = "Haswell" if "avx2" in Path("/proc/cpuinfo").read_text() else "Nehalem"
    return lambda name: {"LD_LIBRARY_PATH": folder / name, "OPENBLAS_CORETYPE": core}
