"""`run.possible_speedup`, on profiles whose length after every fix is worked out by hand."""

import random

from pytest import approx

from support.harness import row
from support.synthetic import Synthetic


def kinds(found):
    return {finding["kind"] for finding in found["findings"] if finding["speedup"]}


def test_a_healthy_run_gains_nothing(report):
    run = Synthetic()
    run.rank(10, [dict(mpi_s=0.1)])
    found = report(run)["run"]
    assert [found[f"possible_speedup{end}"] for end in ("_low", "", "_high")] == [1, 1, 1]


def test_one_finding_gives_its_own_figure_and_range(report):
    run = Synthetic()
    run.rank(10, [{}, dict(omp_imbalance_s=5)])
    found = report(run)
    finding = row(found["findings"], kind="thread_imbalance")
    assert [finding[f"speedup{end}"] for end in ("_low", "", "_high")] == approx(
        [10 / (10 - 0.7 * 2.5), 4 / 3, 1 + 1.15 / 3])
    for end in "_low", "", "_high":
        assert found["run"][f"possible_speedup{end}"] == approx(finding[f"speedup{end}"])


def test_separate_losses_add_their_seconds(report):
    run = Synthetic()
    for rank, mpi_s in enumerate([7, 11]):
        run.rank(20, [dict(mpi_s=mpi_s)])
        run.mpi_call("MPI_Allreduce", mpi_s - 3, rank=rank, transfer_s=1)
        run.mpi_call("MPI_File_write", 3, kind="io", rank=rank)
    assert report(run)["run"]["possible_speedup"] == approx(20 / 11)


def test_high_ends_together_leave_most_of_the_rest(report):
    run = Synthetic()
    for rank in range(2):
        run.rank(20, [dict(mpi_s=17.8)])
        run.mpi_call("MPI_Allreduce", 8.9, rank=rank, transfer_s=8.9)
        run.mpi_call("MPI_File_write", 8.9, kind="io", rank=rank)
    found = report(run)["run"]
    assert found["possible_speedup"] == approx(20 / 2.2)
    assert found["possible_speedup"] <= found["possible_speedup_high"] <= 20 / 2.2 / 0.6


def test_a_rank_that_is_late_through_serial_code_is_not_mended_twice(report):
    run = Synthetic()
    run.rank(10, [{}, dict(idle_s=8)])
    run.rank(10, [dict(mpi_s=4), dict(mpi_idle_s=4)])
    run.mpi_call("MPI_Barrier", 4, rank=1)
    found = report(run)
    assert kinds(found) == {"serial_code", "rank_imbalance"}
    assert found["run"]["possible_speedup"] == approx(10 / 6)


def test_a_killed_run_promises_nothing(report):
    run = Synthetic()
    run.rank(10, [{}, dict(idle_s=8)], complete=0)
    found = report(run)
    assert found["run"]["possible_speedup"] is None
    assert "did not finish" in found["not_measured"]["run.possible_speedup"]
    finding = row(found["findings"], kind="serial_code")
    assert [finding[f"speedup{end}"] for end in ("_low", "", "_high")] == [None] * 3


def test_ending_waits_gains_between_the_best_finding_and_a_perfect_run(report):
    chance = random.Random(15)
    for _ in range(8):
        run = Synthetic()
        for rank in range(3):
            mpi_s = chance.uniform(0, 3)
            waits = [{f"{state}_s": chance.uniform(0, 1.5)
                      for state in ("omp_imbalance", "omp_overhead", "lock")} for _ in range(2)]
            run.rank(10, [dict(mpi_s=mpi_s, **waits[0]),
                          dict(mpi_idle_s=mpi_s, idle_s=chance.uniform(0, 2), **waits[1])])
            run.mpi_call("MPI_Allreduce", mpi_s, rank=rank, transfer_s=mpi_s * chance.random())
        found = report(run)
        best = max(finding["speedup"] or 1 for finding in found["findings"])
        low, likely, high = (found["run"][f"possible_speedup{end}"]
                             for end in ("_low", "", "_high"))
        assert best < likely <= found["speedups"]["perfect_runtime_and_balance"] + 1e-4
        assert low < likely <= high
