"""A view or table that is asked for alone costs only what it needs, and is the same as in full."""

import json
import os
import re

import h5py
import pytest

from support.cluster import cluster
from support.synthetic import SCHEMA

ABOUT_THE_REST = {"not_measured", "estimates", "notes"}


def tables_of(headroom, *arguments, **options):
    document = json.loads(headroom(*arguments, "--format", "json", **options).stdout)
    return {key: value for key, value in document.items() if key not in ABOUT_THE_REST}


@pytest.fixture
def hybrid(headroom, build):
    program = build("mpicc.openmpi -O2 -g -D_GNU_SOURCE -fopenmp -DWITH_MPI uneven.c")
    return headroom.profile(program, ranks=2, threads=2)


@pytest.mark.parametrize("busy", [False, True])
def test_each_view_and_table_alone_is_as_in_the_whole_report(headroom, hybrid, busy):
    with h5py.File(hybrid, "r+") as file:
        # A run whose threads waited for cores needs more tables.
        threads = file["threads"][()]
        threads["runnable_s"] = busy * threads["cpu_s"]
        file["threads"][...] = threads
        for table in ["samples", "thread_pus", "regions", "timeline", "code", "code_lines"]:
            assert len(file[table]) > 0
    whole = tables_of(headroom, "report", hybrid)
    views = re.findall(r"(?m)^  (\w+)  ", headroom("report", "--help").stdout.split("Views:")[1])
    assert views[0] == "summary" and views[-1] == "all"
    by_view = {}
    for view in views[1:-1]:
        by_view |= tables_of(headroom, "report", hybrid, "--view", view)
    assert by_view == whole
    for key, table in whole.items():
        assert tables_of(headroom, "report", hybrid, "--table", key) == {key: table}


@pytest.mark.parametrize("command", ["report", "compare"])
def test_only_loops_and_findings_run_llvm_mca(headroom, build, tmp_path, command):
    profile = headroom.profile(build("gcc -O2 -g -DROUNDS=10 hot.c"))
    arguments = [command, profile, profile][:2 + (command == "compare")]
    mark, stand_in = tmp_path / "ran", tmp_path / "llvm-mca"
    stand_in.write_text(f"#!/bin/sh\ntouch '{mark}'\nexit 1\n")
    stand_in.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    for key in tables_of(headroom, *arguments, env=env):
        mark.unlink(missing_ok=True)
        headroom(*arguments, "--table", key, env=env)
        assert mark.exists() == (key in ("findings", "run") or key.startswith("loop")), key


@pytest.mark.parametrize("table, view", [("samples", "functions"), ("timeline", "timeline"),
                                         ("thread_pus", "placement")])
def test_damage_fails_the_views_that_read_it_and_no_others(headroom, table, view):
    profile = cluster(headroom.new_name(), 4, straggler=1)
    sound = tables_of(headroom, "report", profile, "--table", "efficiency")
    column = next(name for name, _, _ in SCHEMA[table] if name.endswith("_s"))
    with h5py.File(profile, "r+") as file:
        rows = file[table][()]
        rows[column] = -5
        file[table][...] = rows
    assert tables_of(headroom, "report", profile, "--table", "efficiency") == sound
    for choice in [view, "all"]:
        assert f"of /{table}" in headroom("report", profile, "--view", choice, status=2).stderr
