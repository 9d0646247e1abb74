"""Placement and the experiment summary, on machines that the test chooses."""

import pytest

from support.harness import row
from support.synthetic import Synthetic

CORES = 52


def two_sockets(threads, allowed="0-103", **run_columns):
    """One rank on 2 sockets of 26 cores, where core c has the PUs c and c + 52. Each thread is its
    seconds on each PU, and further columns, of a run of 10 s."""
    run = Synthetic(**run_columns)
    run.add("machines", machine=1, architecture="x86_64", vendor="GenuineIntel", family=6,
            model=0x55, stepping=4, model_name="Xeon 8170", l3_bytes=36608 << 10,
            max_frequency_hz=2.1e9, frequency_driver="intel_cpufreq", huge_pages="always",
            frequency_governor="performance", os="Linux 6.10")
    for pu in range(2 * CORES):
        socket = pu % CORES // 26
        run.add("pus", machine=1, pu=pu, core=pu % CORES, numa=socket, socket=socket)
    run.add("nodes", host="node0", machine=1, allowed=allowed)
    run.rank(window_s=10, threads=[
        {"cpu_s": sum(pus.values()), "binding": ",".join(map(str, pus)), **columns}
        for pus, columns in threads])
    for thread, (pus, _) in enumerate(threads):
        for pu, seconds in pus.items():
            run.add("thread_pus", thread=thread, pu=pu, cpu_s=seconds)
    return run


@pytest.fixture
def report(headroom, tmp_path):
    return lambda run, *options: headroom.report(run.write(tmp_path / "run.h5"), *options)


def outline(tree):
    return [("  " * r["depth"] + r["name"], round(r["share"], 3)) for r in tree]


SPREAD = [({1: 6, 53: 2}, {"migrations": 3}), ({30: 2}, {})]


def test_tree_has_shares_of_parents_and_folds_idle_cores(report):
    result = report(two_sockets(SPREAD, allowed="1-51,53-103"))
    assert outline(result["topology"]) == [
        ("node0", 1),
        ("  socket 0", 0.8),
        ("    NUMA domain 0", 1),
        ("      core 1", 1),
        ("        PU 1", 0.75),
        ("          rank 0 thread 0 (TID 1000)", 1),
        ("        PU 53", 0.25),
        ("          rank 0 thread 0 (TID 1000)", 1),
        ("      24 cores idle (2-25)", 0),
        ("      1 core not allowed (0)", 0),
        ("  socket 1", 0.2),
        ("    NUMA domain 1", 1),
        ("      core 30", 1),
        ("        PU 30", 1),
        ("          rank 0 thread 1 (TID 1001)", 1),
        ("        PU 82", 0),
        ("      25 cores idle (26-29,31-51)", 0)]
    assert outline(result["topology_by_thread"]) == [
        ("node0", 1),
        ("  rank 0", 1),
        ("    rank 0 thread 0 (TID 1000)", 0.8),
        ("      PU 1 (core 1, NUMA domain 0, socket 0)", 0.75),
        ("      PU 53 (core 1, NUMA domain 0, socket 0)", 0.25),
        ("    rank 0 thread 1 (TID 1001)", 0.2),
        ("      PU 30 (core 30, NUMA domain 1, socket 1)", 1)]
    assert result["placement"] == {
        "affinity_stability": 0.8, "migrations": 3, "cores_used": 2, "cores_free": 49,
        "remote_share": pytest.approx(0.2)}
    assert row(result["pus"], pu=53)["busy"] == 0.2 and not row(result["pus"], pu=52)["allowed"]


def test_idle_cores_unfold_when_asked_for(report):
    kinds = [r["kind"] for r in report(two_sockets(SPREAD), "--idle-cores")["topology"]]
    assert [kinds.count(kind) for kind in ["socket", "core", "pu", "idle"]] == [2, 52, 104, 0]


HALF = {"runnable_s": 5}
WAITS_FOR_IT = {"omp_imbalance_s": 2}


@pytest.mark.parametrize("threads, allowed, speedups", [
    ([({0: 10}, {}), ({1: 10}, {})], "0-103", {}),
    ([({0: 5}, HALF), ({0: 5}, HALF)], "0-103", {"shared_core": 2}),
    ([({0: 2.5}, {"runnable_s": 7.5})] * 4, "0-1", {"shared_core": 2}),  # Only one core is free.
    ([({0: 2}, {"runnable_s": 8})] * 2, "0-103", {"shared_core": 2, "displaced": 2.5}),
    ([({0: 5}, {}), ({0: 5}, {})], "0-103", {}),  # They take turns.
    ([({0: 10}, {}), ({52: 10}, {})], "0-103", {"shared_core": None}),
    ([({0: 10}, {}), ({52: 10}, {})], "0,52", {}),
    ([({0: 5}, HALF), ({0: 5}, HALF)], "0", {"oversubscribed": 2}),
    ([({0: 8}, {"runnable_s": 2}), ({1: 10}, WAITS_FOR_IT)], "0-103", {"displaced": 1.25}),
    ([({0: 10}, {"binding": "0-103"}), ({1: 10}, {})], "0-103", {"unbound": None}),
    ([({0: 10}, {}), ({26: 10}, {})], "0-103", {"spans_numa": None}),
])
def test_problems_and_their_cost(report, threads, allowed, speedups):
    problems = report(two_sockets(threads, allowed))["placement_problems"]
    assert {problem["kind"]: problem["speedup"] for problem in problems} == speedups


def test_a_pu_outside_the_topology_keeps_its_time(report):
    tree = report(two_sockets([({0: 6, 200: 2}, {})]))["topology"]
    assert outline(tree)[-2:] == [("  PU 200", 0.25), ("    rank 0 thread 0 (TID 1000)", 1)]


def test_experiment_summary(report):
    run = two_sockets(SPREAD, name="baseline", comment="as is", start_unix_s=1729863927.5,
                      mpi_library="Test MPI")
    expected = {
        "name": "baseline", "comment": "as is", "application": "/opt/app", "type": "MPI + OpenMP",
        "started": "2024-10-25T13:45:27Z", "ranks": 1, "threads": 2, "host": "node0",
        "architecture": "x86_64", "microarchitecture": "Skylake-SP", "model_name": "Xeon 8170",
        "analysis_cpu": "skylake-avx512", "l3_bytes": 36608 << 10, "l2_bytes": None, "cores": 52,
        "sockets": 2, "cores_per_socket": 26, "hyperthreading": True, "max_frequency_ghz": 2.1,
        "frequency_driver": "intel_cpufreq", "frequency_governor": "performance",
        "huge_pages": "always", "os": "Linux 6.10", "tool_version": "test"}
    summary = report(run)["experiment"]
    assert {key: summary[key] for key in expected} == expected


def test_trees_of_a_large_run_stop_early_unless_all_is_asked_for(report):
    run = two_sockets([({0: 10}, {})])
    for rank in range(1, 150):
        run.rank(window_s=10, host=f"node{rank}")
        run.add("nodes", rank=rank, host=f"node{rank}", machine=1)
        run.add("thread_pus", rank=rank, pu=0, cpu_s=10)

    def nodes(option):
        tree = report(run, "--view", "placement", "--table", "topology", option)["topology"]
        return sum(r["kind"] == "node" for r in tree)

    rows_of_a_node = 1 + 2 + 2 + 52 + 104 + 1
    assert (nodes("--idle-cores"), nodes("--all")) == (20000 // rows_of_a_node + 1, 150)
