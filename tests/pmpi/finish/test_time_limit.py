"""A profile that is made from the spool does not hold its job up for long."""

import re
import shutil

from support.awkward import OPEN_MPI, TWO_RANKS, preloaded
from support.harness import Headroom


def test_a_finisher_that_hangs_is_given_a_minute(headroom, build, tmp_path):
    tree = Headroom(tmp_path / "tree", tmp_path)
    shutil.copytree(headroom.prefix / "lib", tree.prefix / "lib",
                    ignore=shutil.ignore_patterns("writer.so"))
    (tree.prefix / "bin").mkdir()
    tree.command.write_text("#!/bin/sh\n: >finishing; exec sleep 100\n")
    tree.command.chmod(0o755)
    result = preloaded(tree, build(OPEN_MPI), "plain", launcher=TWO_RANKS,
                       libraries=[build("gcc -shared -fPIC hurried_clock.c"), tree.library])
    assert "done" in result.stdout and 45 <= int(re.search(r"waited (\d+)", result.stdout)[1]) <= 62
    (line,) = result.stderr.splitlines()
    assert "took longer than the job should wait" in line and "headroom recover" in line
    (spool,) = tmp_path.glob("*.spool-*")
    headroom("recover", spool)
    assert headroom.report("a.h5")["run"]["complete"]
