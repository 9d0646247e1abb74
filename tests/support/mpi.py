"""The `mpi` fixture, which runs a test once under Open MPI and once under MPICH."""

import os
from pathlib import Path

import pytest

from support.harness import MPIRUN, Headroom, call

YIELDING = {"OMPI_MCA_mpi_yield_when_idle": "1"}


class Mpi(Headroom):
    """An installed tree with the MPI that it was built for."""

    def __init__(self, name, prefix, folder, build):
        super().__init__(prefix, folder)
        self.name = name
        self.builder = build

    def build(self, compiler, arguments):
        return self.builder(f"{compiler}.{self.name} -O2 -g {arguments}")

    def launch(self, output, ranks, *command, env=None):
        """Profile a job into `output`, and return what it printed."""
        mpirun = MPIRUN if self.name == "openmpi" else ["mpirun.mpich"]
        return call([*mpirun, "-n", ranks, "env", f"LD_PRELOAD={self.library}",
                     f"HEADROOM_OUTPUT={output}", *command], cwd=self.folder,
                    env={**YIELDING, **(env or {})})

    def run(self, ranks, *command, env=None):
        output = self.new_name()
        self.launch(output, ranks, *command, env=env)
        return output


@pytest.fixture(params=["openmpi", "mpich"])
def mpi(request, prefix, tmp_path, build):
    if request.param == "mpich":
        if "TEST_PREFIX_MPICH" not in os.environ:
            pytest.skip("TEST_PREFIX_MPICH does not name a build for MPICH")
        prefix = Path(os.environ["TEST_PREFIX_MPICH"])
    return Mpi(request.param, prefix, tmp_path, build)
