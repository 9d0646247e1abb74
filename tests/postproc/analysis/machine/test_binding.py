"""Placement of real threads, on this machine and on one that hwloc makes up."""

import os
import platform
import subprocess

import pytest
from pytest import approx

from support.harness import PASSIVE, call, retried, row, timing

PUS = sorted(os.sched_getaffinity(0))
TWO_SOCKETS = {"HWLOC_SYNTHETIC": "package:2 [numa] l3:1 l2:26 l1d:1 core:1 pu:2"}

pytestmark = pytest.mark.skipif(len(PUS) < 2, reason="binding needs a choice of PUs")


@pytest.fixture
def program(build):
    return [build("gcc -O2 -g -fopenmp -D_GNU_SOURCE uneven.c"), "even"]


def places(*pus):
    return {"OMP_PROC_BIND": "true", "OMP_PLACES": ",".join(f"{{{pu}}}" for pu in pus), **PASSIVE}


@pytest.mark.alone
def test_two_threads_on_one_core_are_named_with_their_cost(headroom, program):
    def check():
        report = headroom.measure(*program, threads=2, env=places(PUS[1], PUS[1]))
        shared = row(report["placement_problems"], kind="shared_core")
        with timing():
            assert shared["speedup"] == approx(2, abs=0.3)
            assert report["placement"]["affinity_stability"] > 0.95
    retried(check)


def test_unbound_threads_are_named(headroom, program):
    report = headroom.measure(*program, threads=2, env={**PASSIVE, "OMP_PROC_BIND": "false"})
    assert row(report["placement_problems"], kind="unbound")["threads"] == 2


def test_a_binding_without_the_first_pu_is_kept_and_told_from_the_machine(headroom, program):
    output = headroom.new_name()
    done = call(["taskset", "-c", PUS[-1], *headroom.launcher(output), *program],
                env={"OMP_NUM_THREADS": 2, **PASSIVE})
    assert done.stdout.split() == [str(PUS[-1])] * 2
    report = headroom.report(output)
    assert {(t["binding"], t["rank_binding"]) for t in report["thread_placement"]} == {
        (str(PUS[-1]), str(PUS[-1]))}
    assert report["node_placement"][0]["pus"] == os.cpu_count()
    assert [r["index"] for r in report["topology"] if r["kind"] == "pu" and r["cpu_s"]] == PUS[-1:]


def test_a_machine_of_two_sockets_and_52_cores(headroom, program):
    profile = headroom.profile(*program, threads=2, env={**places(*PUS[:2]), **TWO_SOCKETS})
    report = headroom.report(profile)
    summary = report["experiment"]
    assert [summary[key] for key in ["sockets", "cores_per_socket", "numa_domains"]] == [2, 26, 2]
    assert summary["hyperthreading"] and len(report["pus"]) == 104
    tree = report["topology"]
    assert {r["index"] for r in tree if r["kind"] == "pu" and r["cpu_s"] > 0.05} == set(PUS[:2])
    assert sum(r["index"] if r["kind"] == "idle" else r["kind"] == "core" for r in tree) == 52
    unfolded = headroom.report(profile, "--idle-cores")["topology"]
    assert sum(r["kind"] == "core" for r in unfolded) == 52


def test_a_cpuset_without_a_whole_socket(headroom, program, tmp_path):
    """Making a cpuset takes privileges, so hwloc is given a machine that was recorded with one."""
    if PUS[1] >= 52:
        pytest.skip("the allowed PUs are not on the made-up machine's first socket")
    recorded = tmp_path / "machine.xml"
    subprocess.run(["lstopo-no-graphics", "--input", TWO_SOCKETS["HWLOC_SYNTHETIC"], "--disallowed",
                    "--allow", hex((1 << 52) - 2), recorded], check=True)
    report = headroom.measure(*program, env={**places(PUS[1]), "HWLOC_XMLFILE": recorded})
    node = report["node_placement"][0]
    assert (node["pus"], node["allowed"], node["cores_allowed"]) == (104, "1-51", 26)
    assert report["thread_placement"][0]["binding"] == str(PUS[1])
    assert row(report["topology"], kind="not_allowed")["index"] == 26


def test_experiment_summary_describes_this_machine(headroom, program):
    summary = headroom.measure(*program, threads=2, env={
        "HEADROOM_NAME": "first try", "HEADROOM_COMMENT": "<b>é</b>", **PASSIVE})["experiment"]
    assert (summary["name"], summary["comment"]) == ("first try", "<b>é</b>")
    assert (summary["type"], summary["threads"]) == ("OpenMP", 2)
    assert summary["architecture"] == platform.machine() and platform.release() in summary["os"]
    with open("/proc/cpuinfo") as cpuinfo:
        assert summary["model_name"] in cpuinfo.read()
    assert summary["tool_version"] in headroom("--version").stdout
    assert "-O2" in summary["compilation_options"] and summary["tool_build"]
