"""tests/run makes the builds that the chosen tests use, and no others."""

import sys

import pytest

from support.harness import ROOT, call


# The builds are named without their variables' common start, or this file would ask for them all.
@pytest.mark.parametrize("choice, expected", [
    ("tests/postproc/analysis/run/test_metrics.py", {"shared"}),
    ("tests/runtime/test_efficiencies.py -k test_ranks", {"alone", "MPICH"}),
    ("tests/pmpi/calls/test_mpi_calls.py -k openmpi", {"shared"}),
    ("tests/omp/test_openmp_races.py", {"shared", "TSAN"}),
])
def test_needs(tmp_path, choice, expected):
    call([sys.executable, "-m", "pytest", "--collect-only", "-c", "tests/pytest.ini",
          *choice.split()], cwd=ROOT, env={"TEST_NEEDS": tmp_path / "needs"})
    needs = set((tmp_path / "needs").read_text().split())
    assert {need.removeprefix("TEST_PREFIX_") for need in needs} == {"TEST_PREFIX", *expected}
