"""Jobs that end badly, for the tests of files and recovery."""

import contextlib
import os
import subprocess
import time

import h5py
import pytest

from support.harness import TESTS, environment, kill_session

FAKE_NODES = ["--mca", "plm_rsh_agent", TESTS / "testbed/uts-agent",
              "--mca", "plm_rsh_no_tree_spawn", "1", "--mca", "if_base_do_not_resolve", "1"]
POLITE = {"OMPI_MCA_mpi_yield_when_idle": 1, "OMPI_MCA_odls_base_sigkill_timeout": 0}

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root to fake a host, user or disk")


def ending(build, mpi="openmpi"):
    return build(f"mpicc.{mpi} -g ending.c", "ending")


def faulty_files(build):
    return build("gcc -D_GNU_SOURCE -shared -fPIC faulty_files.c", "faulty_files.so")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def table_array(profile, name):
    """A table as a NumPy array, from which a name takes a whole column."""
    with h5py.File(profile) as file:
        return file[name][...]


def wait_until(condition, timeout=30, pause=0.1):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return result


@contextlib.contextmanager
def running(command, cwd, env=None):
    """A job in the background, which is killed at the end of the block."""
    with subprocess.Popen([str(word) for word in command], cwd=cwd, text=True,
                          env=environment({**POLITE, **(env or {})}), start_new_session=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as job:
        try:
            yield job
        finally:
            kill_session(job.pid)
