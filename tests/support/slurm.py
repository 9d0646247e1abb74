"""A private Slurm on loopback, with nodes n1 and n2. Tests ask for the `slurm` fixture."""

import contextlib
import os
import random
import shutil
import socket
import tempfile
import time
from pathlib import Path

import pytest

from support.harness import TESTS, call

LOCAL_SLURM = TESTS / "testbed/local-slurm"
NODES = 2
CPUS_PER_NODE = 2
ACTIVE = {"PENDING", "CONFIGURING", "RUNNING", "COMPLETING"}


def free_ports(count):
    """The first of some consecutive free ports, below those that the kernel hands out itself."""
    for first in random.Random(os.getpid()).sample(range(15000, 30000, 10), 100):
        with contextlib.ExitStack() as stack, contextlib.suppress(OSError):
            for port in range(first, first + count):
                stack.enter_context(socket.socket()).bind(("127.0.0.1", port))
            return first
    raise OSError("no free ports on loopback")


class Slurm:
    """Open MPI programs need `srun --mpi=pmix`, which `env` makes the default."""

    def __init__(self, folder):
        self.env = {"SLURM_CONF": folder / "slurm.conf", "SLURM_MPI_TYPE": "pmix"}

    def __call__(self, *command, env=None, **options):
        """Run a command, such as srun or scancel, against this cluster."""
        return call(command, env={**self.env, **(env or {})}, **options)

    def submit(self, *arguments, cwd, env=None):
        """Pass the arguments to sbatch and return the job's id. Output is in cwd/slurm-ID.out."""
        return self("sbatch", "--parsable", *arguments, cwd=cwd, env=env).stdout.strip()

    def states(self, job=None):
        """The states of a job's tasks, or of every job."""
        only = [f"--jobs={job}"] if job else []
        listed = self("squeue", "--noheader", "--states=all", "--format=%T", *only)
        return set(listed.stdout.split())

    def wait(self, job=None, timeout=120):
        """Wait until a job, or every job, has ended, and return the final states."""
        deadline = time.monotonic() + timeout
        while (states := self.states(job)) & ACTIVE:
            assert time.monotonic() < deadline, f"job {job} is still {states}"
            time.sleep(0.1)
        return states


@contextlib.contextmanager
def cluster(**settings):
    """`settings` are variables for testbed/local-slurm."""
    # Not under pytest's own folder, whose path is too long for a socket.
    folder = Path(tempfile.mkdtemp(prefix="slurm-", dir="/tmp"))
    folder.chmod(0o755)
    try:
        call([LOCAL_SLURM, "start", folder],
             env={"LS_NODES": NODES, "LS_CPUS": CPUS_PER_NODE, "LS_PORT": free_ports(NODES + 1),
                  "LS_KILLWAIT": 2, **settings})
        yield Slurm(folder)
    finally:
        call([LOCAL_SLURM, "stop", folder])
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def slurm():
    with cluster() as started:
        yield started
