"""The `mpi` fixture, which runs a test once under Open MPI and once under MPICH, and `mpich`."""

import os

import pytest

from support.harness import MPIRUN, Headroom, call
from support.tables import mpi_sites

YIELDING = {"OMPI_MCA_mpi_yield_when_idle": "1"}
# tests/try-mpis puts another MPI on the path, as mpicc.NAME and so on.
OURS = ["openmpi", "mpich"]
NAMES = os.environ.get("TEST_MPI", "").split() or OURS

# What totals gives for calls.c and its like.
CALLS = {"Send": (100, 204800), "Recv": (100, 0), "Isend": (60, 7680), "Irecv": (60, 0),
         "Waitall": (60, 0), "Allgather": (14, 56)}


def totals(profile, column="bytes_sent"):
    """Calls and bytes of each function, over all ranks."""
    found = {}
    for site in mpi_sites(profile):
        calls, amount = found.get(site["function"][4:], (0, 0))
        found[site["function"][4:]] = calls + site["calls"], amount + site[column]
    return found


class Mpi(Headroom):
    """An installed tree and one MPI."""

    def __init__(self, name, prefix, folder, build):
        if name in OURS and not list(prefix.glob(f"lib/headroom/mpi/{name}-*")):
            pytest.skip(f"{prefix} has no plugin for {name}")
        super().__init__(prefix, folder)
        self.name = name
        self.builder = build
        self.mpirun = MPIRUN if name == "openmpi" else [f"mpirun.{name}"]

    def build(self, compiler, arguments):
        return self.builder(f"{compiler}.{self.name} -O2 -g {arguments}")

    def launch(self, output, ranks, *command, env=None):
        """Profile a job into `output`, and return what it printed."""
        return call([*self.mpirun, "-n", ranks, "env", f"LD_PRELOAD={self.library}",
                     f"HEADROOM_OUTPUT={output}", *command], cwd=self.folder,
                    env={**YIELDING, **(env or {})})

    def run(self, ranks, *command, env=None):
        output = self.new_name()
        self.launch(output, ranks, *command, env=env)
        return output


@pytest.fixture(params=NAMES)
def mpi(request, prefix, tmp_path, build):
    return Mpi(request.param, prefix, tmp_path, build)


@pytest.fixture
def mpich(prefix, tmp_path, build):
    return Mpi("mpich", prefix, tmp_path, build)
