"""The speedup and the rank of each kind of finding, on profiles worked out by hand."""

from pytest import approx

from support.harness import row
from support.synthetic import Synthetic


def gains(found):
    return [(finding["kind"], finding["speedup"]) for finding in found["findings"]]


def test_healthy_run_is_called_healthy(report, text):
    run = Synthetic()
    run.rank(10, [dict(mpi_s=0.1)], own_cost_s=0.02)
    run.rank(10, [dict(mpi_s=0.2)])
    assert gains(report(run)) == [("healthy", None)]
    assert "own cost: ~0.2%" in text(run)


def test_caveats_come_last(report, text):
    run = Synthetic()
    run.rank(0.2, own_cost_s=0.05)
    assert [kind for kind, _ in gains(report(run))] == ["healthy", "too_short", "own_cost"]
    assert "Too short" in text(run)


def test_losses_between_ranks_share_out_the_time(report):
    run = Synthetic()
    for rank, mpi_s in enumerate([7, 11]):
        run.rank(20, [dict(mpi_s=mpi_s)])
        run.mpi_call("MPI_Allreduce", mpi_s - 3, rank=rank, transfer_s=1)
        run.mpi_call("MPI_File_write", 3, kind="io", rank=rank)
    assert dict(gains(report(run))) == approx({
        "mpi_io": 20 / 17, "serialisation": 20 / 17, "rank_imbalance": 20 / 18, "network": 20 / 19})


def test_many_brief_polls_are_not_called_turns(report):
    for calls, is_polling in (10**7, True), (10**3, False):
        run = Synthetic()
        for rank in range(2):
            run.rank(10, [dict(mpi_s=3)])
            run.mpi_call("MPI_Testany", 3, kind="completion", rank=rank, calls=calls, transfer_s=0)
        first = report(run)["findings"][0]
        assert first["speedup"] == approx(10 / 7)
        assert ("polling" in first["title"]) == ("poll only" in first["advice"]) == is_polling


def test_a_lock_costs_the_barrier_waits_that_it_causes(report):
    run = Synthetic()
    region = run.function("update", file="tree.c", line=9)
    threads = [dict(useful_s=2, lock_s=2 * turn, omp_imbalance_s=6 - 2 * turn) for turn in range(4)]
    run.rank(8, threads)
    for slot, states in enumerate(threads):
        run.add("regions", thread=slot, **region, **states)
    found = report(run)
    assert gains(found) == [("locks", 4)]
    assert [found["findings"][0][key] for key in ("function", "file", "line")] == [
        "update", "tree.c", 9]


def test_source_of_a_packaged_program_is_for_its_authors(report):
    def advice(program):
        run = Synthetic(program)
        run.rank(10, [dict(omp_overhead_s=5)] * 2)
        run.add("regions", starts=10**6, wall_s=10, omp_overhead_s=10, **run.function("axpy"))
        return row(report(run)["findings"], kind="openmp_overhead")["advice"]

    assert "its authors" in advice("/usr/bin/gmx") and "its authors" not in advice("/opt/app")


def test_short_regions_are_overhead(report):
    run = Synthetic()
    run.rank(10, [dict(omp_overhead_s=5)] * 2)
    run.add("regions", starts=10**6, wall_s=10, omp_overhead_s=10, **run.function("axpy"))
    (finding,) = report(run)["findings"]
    assert (finding["kind"], finding["speedup"]) == ("openmp_overhead", 2)
    assert "1,000,000 times" in finding["evidence"] and "if() clause" in finding["advice"]


def test_barrier_waits_as_brief_as_a_fork_are_no_imbalance(report):
    def with_starts(starts):
        run = Synthetic()
        region = run.function("axpy")
        threads = [dict(useful_s=6, omp_overhead_s=2, omp_imbalance_s=2),
                   dict(useful_s=8, omp_overhead_s=2)]
        run.rank(10, threads)
        for slot, states in enumerate(threads):
            run.add("regions", thread=slot, starts=0 if slot else starts, **region, **states)
        return dict(gains(report(run)))

    assert with_starts(10) == approx({"openmp_overhead": 10 / 8, "thread_imbalance": 10 / 9})
    assert with_starts(10**7) == approx({"openmp_overhead": 10 / 7})


def test_serial_code_is_named(report):
    run = Synthetic()
    run.rank(10, [{}, dict(idle_s=4)])
    solve = run.function("solve")
    for thread in 0, 1:
        run.sample(solve, 6, thread=thread)
    run.sample(run.function("read_mesh"), 4)
    finding = row(report(run)["findings"], kind="serial_code")
    assert (finding["speedup"], finding["function"]) == (1.25, "read_mesh")


def test_only_blocking_with_traffic_is_file_io(report):
    def findings_with(written_bytes):
        run = Synthetic()
        run.rank(10, [dict(cpu_s=4, written_bytes=written_bytes)])
        return dict(gains(report(run)))
    assert findings_with(1 << 30) == {"file_io": 2.5}
    assert findings_with(100)["off_cpu"] is None and "file_io" not in findings_with(100)
