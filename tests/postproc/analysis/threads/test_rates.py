"""IPC, frequency and GFLOP/s from counts that are chosen by the test."""

from math import nan

from pytest import approx

from support.synthetic import CALLS_SYSTEM, Synthetic


def counting(*names):
    run = Synthetic()
    for counter, name in enumerate(names):
        run.add("counters", counter=counter, name=f"PAPI_{name}")
    return run


def count(run, totals, sampled=True, **place):
    for counter, total in enumerate(totals):
        if total is not None:
            run.add("thread_counters", counter=counter, total=total,
                    useful=total if sampled else nan, **place)


def test_a_brief_thread_without_a_sample_spoils_nothing(report):
    run = counting("TOT_CYC", "TOT_INS")
    run.rank(2, [{}, dict(useful_s=0.001, cpu_s=0.001)])
    count(run, [6e9, 12e9])
    count(run, [3e6, 6e6], sampled=False, thread=1)
    found = report(run)
    assert (found["rates"]["ipc"], found["rates"]["frequency_ghz"]) == approx((2, 3))
    assert found["counters"][0]["useful"] == approx(6.003e9)


def test_a_long_run_without_samples_says_that_it_lacks_those(text):
    run = counting("TOT_CYC", "TOT_INS")
    run.rank(2, [dict(mpi_s=1)])
    count(run, [6e9, 12e9], sampled=False)
    assert "it takes samples" in text(run, "--view", "counters")


def test_the_frequency_leaves_out_the_kernels_time_as_the_cycles_do(report):
    run = counting("TOT_CYC")
    run.rank(2, [dict(system_s=1.5)])
    count(run, [1.5e9])
    assert report(run)["rates"]["frequency_ghz"] == approx(3)
    run.path("main", cpu_s=0.5)
    run.path("main", "write", cpu_s=1.5, activity=CALLS_SYSTEM)
    assert report(run)["rates"]["frequency_ghz"] == approx(3)


def test_precisions_add_up_on_nodes_of_two_kinds(report):
    run = counting("FP_OPS", "DP_OPS", "SP_OPS")
    solve = run.function("solve")
    for rank, totals in enumerate([[None, 2e9, 6e9], [12e9, None, None]]):
        run.rank(2, host=f"node{rank}")
        count(run, totals, rank=rank)
        run.sample(solve, 2, rank=rank, counts=[total or 0 for total in totals])
    found = report(run)
    assert found["rates"]["gflops"] == approx(10) == found["functions"][0]["gflops"]
