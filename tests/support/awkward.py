"""Builds and runs the programs that try to upset the runtime."""

import os
from pathlib import Path

import pytest

from support.harness import MPIRUN, PASSIVE, Headroom, call

SERIAL = "gcc -O2 -g -D_GNU_SOURCE -pthread awkward.c"
GNU_OPENMP = f"{SERIAL} -fopenmp"
LLVM_OPENMP = "clang -O2 -g -D_GNU_SOURCE -fopenmp awkward.c"
OPEN_MPI = "mpicc.openmpi -O2 -g awkward_mpi.c"
MPICH = "mpicc.mpich -O2 -g awkward_mpi.c"

COUNTING = {"HEADROOM_COUNTERS": "perf::PAGE-FAULTS,perf::TASK-CLOCK"}
GENTLE = {"OMP_NUM_THREADS": 2, "OMPI_MCA_mpi_yield_when_idle": 1, **PASSIVE}
TWO_RANKS = [*MPIRUN, "-n", 2]
TWO_MPICH_RANKS = ["mpirun.mpich", "-n", 2]


def named_tree(variable, folder):
    """The installed tree that an environment variable names."""
    if variable not in os.environ:
        pytest.skip(f"{variable} names no build")
    return Headroom(Path(os.environ[variable]).resolve(), folder)


def preloaded(headroom, *command, launcher=(), libraries=None, env=None, **options):
    """Run with LD_PRELOAD alone, and a.h5 as the profile's name."""
    preload = ":".join(map(str, libraries or [headroom.library]))
    return call([*launcher, "env", f"LD_PRELOAD={preload}", *command], cwd=headroom.folder,
                env={"HEADROOM_OUTPUT": "a.h5", **GENTLE, **(env or {})},
                **{"timeout": 60, **options})


def marked(headroom, *command, env=None, **options):
    """Run under `headroom run`, with a.h5 as the profile's name."""
    return headroom("run", "-o", "a.h5", "--", *command, env={**GENTLE, **(env or {})},
                    **{"timeout": 60, **options})


def need_counters(report):
    if all(counter["total"] is None for counter in report["counters"]):
        pytest.skip(f"Nothing can be counted here: {report['counters'][0]['missing_because']}")
