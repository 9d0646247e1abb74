"""The CPU time of child processes is given, and no advice ignores it."""

import math

import pytest
from pytest import approx

from support.harness import PASSIVE, retrying, row, timing
from support.synthetic import Synthetic

CHILDREN = "gcc -O2 -g children.c"
POOL = """
import multiprocessing, time
def crunch(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        sum(range(10000))
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(crunch, [0.3, 0.3], 1)
"""


def kinds(result):
    return {finding["kind"] for finding in result["findings"]} - {"too_short", "own_cost"}


@pytest.mark.parametrize("scenario", ["workers", "grandchild", "never-waited-for"])
def test_children_that_do_the_work_are_all_that_is_said(headroom, build, scenario):
    result = headroom.measure(build(CHILDREN), scenario)
    assert result["children"]["cpu_s"] == approx(0.4, abs=0.04)
    assert result["findings"][0]["kind"] == "child_processes"
    assert kinds(result) <= {"child_processes", "displaced"}
    assert result["efficiency"]["parallel"] is None
    assert "child processes" in result["not_measured"]["efficiency.parallel"]


def test_a_pool_of_pythons_workers(headroom):
    result = headroom.measure("/usr/bin/python3", "-c", POOL)
    assert result["children"]["cpu_s"] == approx(0.6, abs=0.1)
    assert result["findings"][0]["kind"] == "child_processes"
    assert not kinds(result) & {"healthy", "locks", "off_cpu", "file_io"}


@retrying
def test_children_that_the_kernel_forgets_are_read_while_they_live(headroom, build):
    result = headroom.measure(build(CHILDREN), "ignored")
    assert "at least" in row(result["findings"], kind="child_processes")["evidence"]
    assert "healthy" not in kinds(result)
    assert result["children"]["cpu_s"] < 0.42
    with timing():
        assert result["children"]["cpu_s"] > 0.2


@retrying
def test_so_is_a_daemon(headroom, build):
    result = headroom.measure(build(CHILDREN), "orphan")
    assert result["children"]["cpu_s"] < 0.42
    with timing():
        assert result["children"]["cpu_s"] > 0.2
        assert kinds(result) - {"displaced"} == {"child_processes"}


def test_headrooms_helpers_and_the_shells_children_are_not_the_programs(headroom, build):
    program = build(CHILDREN)
    script = f"HEADROOM_DISABLE=yes {program} workers; exec {program} none"
    result = headroom.measure("sh", "-c", script, env={"HEADROOM_COUNTERS": "perf::PAGE-FAULTS"})
    assert result["run"]["program"].endswith(program.name)
    assert result["children"]["cpu_s"] == 0
    assert "child_processes" not in kinds(result)


@pytest.mark.parametrize("ranks", [0, 2])
def test_nor_are_those_of_mpi(headroom, build, ranks):
    program = build("mpicc.openmpi -O2 -g -DSTEPS=20 -DWITH_MPI parallel.c")
    assert headroom.measure(program, "rank-skew", "1", ranks=ranks)["children"]["cpu_s"] < 0.005


def test_a_team_that_waits_for_a_child_has_no_serial_code_to_mend(headroom, build):
    result = headroom.measure(build(CHILDREN + " -fopenmp"), "between-regions", threads=2,
                              env=PASSIVE)
    assert result["children"]["share"] == approx(0.25, abs=0.03)
    assert row(result["findings"], kind="child_processes")["function"] in (
        "wait_for_all", "between_regions")
    assert not kinds(result) & {"healthy", "serial_code", "off_cpu"}


def test_other_gains_become_doubtful(report):
    run = Synthetic()
    run.rank(10, children_cpu_s=4)
    run.rank(10, [dict(mpi_s=5)])
    result = report(run)
    assert result["children"] == {"cpu_s": 4, "share": approx(4 / 24), "rank": 0}
    imbalance = row(result["findings"], kind="rank_imbalance")
    assert imbalance["speedup_low"] == 1 and "child processes" in imbalance["evidence"]


def test_an_older_profile_does_not_know(report):
    run = Synthetic()
    run.rank(10, children_cpu_s=math.nan)
    result = report(run)
    assert result["children"]["cpu_s"] is None
    assert "earlier Headroom" in result["not_measured"]["children.cpu_s"]
