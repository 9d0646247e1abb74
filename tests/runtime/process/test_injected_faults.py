"""Each allocation and each write of the runtime fails in turn.

Most runs take only some, to save time. TEST_EVERY_FAULT=1 takes them all.
"""

import itertools
import os
import shutil

import pytest

from support.awkward import GNU_OPENMP, LLVM_OPENMP, OPEN_MPI, SERIAL, TWO_RANKS, preloaded
from support.harness import Headroom

EVERY = "TEST_EVERY_FAULT" in os.environ
# Marks the program as `headroom run` does, whose own work after the end would only slow the test.
MARK = ["sh", "-c", 'HEADROOM_RUN=$$ exec "$@"', "sh"]


def fail_in_turn(headroom, build, command, stride, env, launcher=()):
    """Returns the number of runs that met a failure."""
    shim = build("gcc -O2 -D_GNU_SOURCE -shared -fPIC failing.c", "failing.so")
    for runs, at in enumerate(itertools.count(1, stride)):
        tree = Headroom(headroom.prefix, headroom.folder / f"at{at}")
        tree.folder.mkdir()
        log = tree.folder / "log"
        result = preloaded(tree, *command, launcher=launcher, libraries=[shim, tree.library], env={
            "FAIL_AT": at, "FAIL_LOG": log, "FAIL_UNDER": tree.prefix / "lib",
            "HEADROOM_COUNTERS": "none", **env})
        assert result.stdout == "done\n", f"failure {at}"
        assert all(line.startswith("headroom: ") for line in result.stderr.splitlines()), (
            f"failure {at}: {result.stderr}")
        if (tree.folder / "a.h5").exists():
            tree.report("a.h5")
        elif env["FAIL"] == "memory":
            assert "headroom: " in result.stderr, f"failure {at} lost the profile in silence"
        if not log.exists():
            return runs
        shutil.rmtree(tree.folder)


@pytest.mark.parametrize("lasting", [{}, {"FAIL_ON": 1}], ids=["once", "lasting"])
@pytest.mark.parametrize("kind", ["memory", "write"])
class TestEachFailure:
    @pytest.mark.parametrize("command", [SERIAL, GNU_OPENMP, LLVM_OPENMP],
                             ids=["serial", "libgomp", "libomp"])
    def test_in_one_process(self, headroom, build, command, kind, lasting):
        stride = 1 if EVERY or kind == "write" else 3 if command == GNU_OPENMP else 7
        runs = fail_in_turn(headroom, build, [*MARK, build(command), "plain"], stride,
                            {"FAIL": kind, **lasting})
        assert runs >= (20 // stride if kind == "memory" else 1)

    @pytest.mark.parametrize("rank", [0, 1])
    def test_in_one_rank(self, headroom, build, rank, kind, lasting):
        stride = 1 if EVERY else 2 if kind == "write" else 17
        runs = fail_in_turn(headroom, build, [build(OPEN_MPI), "plain"], stride,
                            {"FAIL": kind, "FAIL_RANK": rank, **lasting}, TWO_RANKS)
        assert runs >= (40 // stride if kind == "memory" else 1)
