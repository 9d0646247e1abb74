"""A busy node, made of two cores and two loops that never wait."""

import contextlib
import os
import subprocess

import pytest


@contextlib.contextmanager
def two_busy_cores():
    """Whatever starts inside shares two PUs with a loop on each."""
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("needs two cores")
    pus = sorted(allowed)[:2]
    # A loop also ends by itself, should the test be killed.
    loop = ["sh", "-c", "ulimit -t 120; while :; do :; done"]
    loops = [subprocess.Popen(["taskset", "-c", str(pu), *loop]) for pu in pus]
    os.sched_setaffinity(0, pus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
        for process in loops:
            process.kill()
            process.wait()
