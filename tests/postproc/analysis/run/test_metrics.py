"""The efficiency tree and the speedups, on profiles whose answers are worked out by hand."""

import math
import random
import re

import pytest
from pytest import approx

from support.harness import row
from support.synthetic import MPI, OPENMP, OPENMP_HELPER, PROGRAM, STATES, Synthetic

TREE = {
    "parallel": ["mpi", "omp"],
    "mpi": ["mpi_load_balance", "mpi_communication"],
    "mpi_load_balance": ["mpi_load_balance_within_nodes", "mpi_load_balance_between_nodes"],
    "mpi_communication": ["mpi_serialisation", "mpi_transfer"],
    "omp": ["omp_serial", "omp_load_balance", "omp_overhead"],
}


def random_run(seed):
    chance = random.Random(seed)
    run = Synthetic()
    for rank in range(chance.randint(1, 9)):
        window = chance.uniform(1, 10)
        threads = []
        for _ in range(chance.randint(1, 5)):
            weights = [chance.random() * (chance.random() < 0.7) for _ in STATES]
            weights[0] += 0.1
            threads.append({f"{state}_s": window * weight / sum(weights)
                            for state, weight in zip(STATES, weights)})
        run.rank(window, threads, host=f"node{chance.randrange(3)}")
        mpi_s = threads[0]["mpi_s"]
        run.mpi_call("MPI_Barrier", mpi_s, rank=rank, transfer_s=mpi_s * chance.uniform(0, 1.2))
    return run


@pytest.mark.parametrize("seed", range(25))
def test_states_sum_and_parents_are_products(report, seed):
    found = report(random_run(seed))
    elapsed, efficiency = found["run"]["elapsed_s"], found["efficiency"]
    for thread in found["threads"] + found["ranks"]:
        assert sum(thread[f"{state}_s"] for state in STATES) == approx(elapsed)
    assert sum(found["states"][state] for state in STATES) == approx(1)
    for parent, children in TREE.items():
        assert efficiency[parent] == approx(math.prod(efficiency[child] for child in children))
    useful = sum(thread["useful_s"] for thread in found["threads"])
    assert efficiency["parallel"] == approx(useful / (found["run"]["threads"] * elapsed))
    assert all(0 <= value <= 1 + 1e-9 for value in efficiency.values())
    assert all(value >= 1 for value in found["speedups"].values())


def test_hybrid_run_by_hand(report):
    run = Synthetic()
    run.rank(10, [dict(useful_s=7, mpi_s=2, omp_overhead_s=1),
                  dict(useful_s=3, mpi_idle_s=2, omp_imbalance_s=2, lock_s=1, idle_s=2)])
    run.rank(8, [dict(useful_s=5, mpi_s=3)], host="node1")
    run.mpi_call("MPI_Allreduce", 2, transfer_s=0.5)
    found = report(run)
    # o is 8 and 5, so its mean over threads is 7. I = 9.5, U = 15, S = 2, L = 2 and D = 2.
    assert found["efficiency"] == approx({
        "parallel": 0.5, "mpi": 0.7, "mpi_load_balance": 7 / 8, "mpi_communication": 0.8,
        "mpi_load_balance_within_nodes": 1, "mpi_load_balance_between_nodes": 7 / 8,
        "mpi_serialisation": 8 / 9.5, "mpi_transfer": 0.95, "omp": 15 / 21, "omp_serial": 15 / 17,
        "omp_load_balance": 17 / 19, "omp_overhead": 19 / 21})
    assert found["speedups"] == approx({
        "perfect_runtime": 10 / 7, "perfect_runtime_and_balance": 2, "balanced_ranks": 10 / 7.5,
        "ideal_network": 10 / 9.5, "balanced_threads": 10 / (0.5 + 9.5 * 7 / 8),
        "parallel_serial_code": 10 / (0.5 + 9.5 * 7 / 8)})
    assert row(found["threads"], rank=1)["mpi_s"] == 5
    assert [found["run"][key] for key in ("ranks", "threads", "nodes", "complete")] == [
        2, 3, 2, True]
    assert "efficiency.mpi_transfer" in found["estimates"]


def test_unknown_transfer_is_null_with_its_reason(report):
    run = Synthetic()
    for rank in range(2):
        run.rank(2, [dict(mpi_s=1)])
        run.mpi_call("MPI_Barrier", 1, rank=rank, transfer_s=math.nan)
    run.add("notes", topic="waits", text="no model")
    found = report(run)
    assert found["efficiency"]["mpi_communication"] == 0.5
    assert found["efficiency"]["mpi_transfer"] is found["speedups"]["balanced_ranks"] is None
    assert found["not_measured"]["efficiency.mpi_transfer"] == "no model"


def plain(**columns):
    return {"role": PROGRAM, "team_member": 0, **columns}


@pytest.mark.parametrize("threads, counted", [
    ([plain(lock_s=9.9, cpu_s=0.1), plain(), plain()], [False, True, True]),
    ([plain(), plain(cpu_s=0.001)], [True, False]),
    ([plain(cpu_s=0.001), plain(cpu_s=0.001)], [True, True]),
    ([plain(), plain(role=MPI)], [True, False]),
    ([{}, dict(useful_s=0, cpu_s=0)], [True, True]),
    ([plain(lock_s=10, cpu_s=0)], [True]),
    ([plain(), plain(role=OPENMP_HELPER, cpu_s=0.001),
      plain(role=OPENMP_HELPER, useful_s=0, cpu_s=0)], [True, True, False]),
], ids=["main only joins", "watchdog", "sleep is the work", "MPI's", "idle team member", "alone",
        "a target task that blocks"])
def test_which_threads_count(report, threads, counted):
    run = Synthetic()
    run.rank(10, threads)
    found = report(run)
    assert [thread["counted"] for thread in found["threads"]] == counted
    assert found["run"]["threads"] == sum(counted)


def test_a_rank_that_sleeps_in_its_work_and_spins_in_mpi_is_off_its_cpu_that_long(report):
    run = Synthetic()
    run.rank(10, [dict(mpi_s=4, cpu_s=5, useful_cpu_s=2.5, looks=500, seen_blocked_s=4.8,
                       runnable_s=0)])
    run.sample(run.function("work"), cpu_s=1)
    run.sample(run.function("spin"), cpu_s=4, state="mpi")
    assert report(run)["threads"][0]["off_cpu_s"] == approx(5)


@pytest.mark.parametrize("polls, points", [(10_000_000, None), (50_000_000, 5)])
def test_the_report_tells_how_far_quick_polls_blur_the_time_in_mpi(text, polls, points):
    run = Synthetic()
    for rank in range(2):
        run.rank(10, [dict(mpi_s=4, failed_polls=polls)])
        run.mpi_call("MPI_Test", 4, rank=rank)
    for view in ([], ["--view", "mpi"]):
        told = re.findall(r"share of the time may be (\d+) points off", text(run, *view))
        assert told == ([str(points)] if points else [])


@pytest.mark.parametrize("sign", ["note", "role", "static runtime"])
def test_hidden_openmp_is_never_perfect(report, text, sign):
    run = Synthetic()
    worker = plain(role=OPENMP if sign == "role" else PROGRAM)
    if sign == "note":
        run.add("notes", topic="openmp", text="another tool has OMPT")
    if sign == "static runtime":
        start = run.function("gomp_thread_start")
        worker.update(start_module=start["module"], start_offset=start["offset"])
    run.rank(4, [plain(), worker])
    run.rank(4, [plain(mpi_s=2), worker])
    found = report(run)
    assert {key for key, value in found["efficiency"].items() if value is None} == {
        "parallel", "omp", *TREE["omp"]}
    assert found["efficiency"]["mpi_load_balance"] == 0.75
    assert found["speedups"]["perfect_runtime_and_balance"] is None
    assert found["not_measured"]["efficiency.omp"]
    assert "healthy" not in [finding["kind"] for finding in found["findings"]]
    assert re.search("Parallel efficiency +not measured", text(run))


def test_count_run_has_no_efficiencies(report, text):
    run = Synthetic(kind="count")
    run.rank(4, [{}, dict(useful_s=1)])
    found = report(run)
    assert set(found["efficiency"].values()) == set(found["speedups"].values()) == {None}
    assert found["run"]["threads"] is None
    assert "Parallel efficiency" not in text(run)


def test_empty_window_gives_nulls(report):
    run = Synthetic()
    run.rank(0)
    assert set(report(run)["efficiency"].values()) == {None}


def test_off_cpu_is_told_from_spinning(report):
    run = Synthetic()
    run.rank(10, [dict(mpi_s=4, cpu_s=5)])
    run.sample(run.function("work"), 1)
    run.sample(run.function("poll"), 4, state="mpi")
    assert report(run)["threads"][0]["off_cpu_s"] == approx(5)


def test_each_phase_has_its_own_tree(report, text):
    run = Synthetic()
    for rank, solve_s in enumerate([4, 2]):
        run.rank(10, [dict(mpi_s=3)])
        run.add("phases", rank=rank, name="solve", entries=5, wall_s=solve_s, useful_s=solve_s)
        run.add("phases", rank=rank, name="swap", entries=5, wall_s=2, useful_s=1, mpi_s=1,
                transfer_s=1)
    solve, swap = report(run)["phases"]
    assert (solve["name"], solve["share"], solve["entries"]) == ("solve", 0.4, 5)
    assert solve["efficiency"]["mpi_load_balance"] == 0.75
    assert swap["efficiency"]["mpi_transfer"] == 0.5
    assert swap["speedups"]["ideal_network"] == 2
    assert text(run, "--view", "phases").count("Serialisation") == 2
