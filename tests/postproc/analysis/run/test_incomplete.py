"""Runs in which a rank died, and profiles that lack ranks."""

import pytest
from pytest import approx

from support.harness import row
from support.synthetic import STATES, Synthetic

MPI, IDLE = STATES.index("mpi"), STATES.index("idle")


def crashed_run(waited_s, outlived_s):
    """Rank 1 has twice the work for 10 s, and then waits in a barrier, within a phase."""
    run = Synthetic()
    site = run.function("step")
    stuck = dict(last_state=MPI, last_state_s=waited_s, last_call=run.mpi_function("MPI_Barrier"),
                 last_call_module=site["module"], last_call_offset=site["offset"])
    run.rank(10, [dict(mpi_s=5), dict(mpi_idle_s=5)], complete=0, ending="SIGSEGV",
             saved_unix_s=1000)
    run.rank(10 + waited_s, [dict(mpi_s=waited_s, **stuck),
                             dict(mpi_idle_s=waited_s, last_state=IDLE, last_state_s=waited_s)],
             complete=0, ending="SIGTERM", saved_unix_s=1000 + outlived_s)
    run.mpi_call("MPI_Barrier", 5, rank=0, **site)
    run.mpi_call("MPI_Barrier", waited_s, rank=1, **site)
    for name, bit, mpi_s in ("earlier", 0, 0), ("last", 1, waited_s):
        for thread, state in enumerate(["mpi_s", "mpi_idle_s"]):
            run.add("phases", rank=1, thread=thread, name=name, bit=bit, entries=1,
                    wall_s=4 + mpi_s, useful_s=4, **{state: mpi_s})
    return run


def test_the_wait_for_a_dead_rank_is_shown_but_is_no_loss(report, text):
    found = report(crashed_run(waited_s=30, outlived_s=30))
    assert found["run"]["elapsed_s"] == 10
    efficiency = found["efficiency"]
    assert [efficiency[key] for key in ("parallel", "mpi_load_balance", "mpi_serialisation",
                                        "omp")] == approx([0.75, 0.75, 1, 1])
    assert [finding["kind"] for finding in found["findings"]] == ["incomplete", "rank_imbalance"]
    assert found["wait_sites"][0]["waiting_s"] == 5
    assert [phase["wall_s"] for phase in found["phases"]] == [4, 4]
    assert row(found["last_calls"], ranks="1")["for_s"] == 30
    assert "after the first rank had died" in " ".join(text(crashed_run(30, 30)).split())


@pytest.mark.parametrize("waited_s, outlived_s, elapsed_s",
                         [(1.5, 1, 10.5), (1, 3, 10), (1, 0, 11)])
def test_only_the_part_of_the_call_after_the_death_is_left_out(report, waited_s, outlived_s,
                                                               elapsed_s):
    assert report(crashed_run(waited_s, outlived_s))["run"]["elapsed_s"] == elapsed_s


def saved_at(windows_s, in_mpi):
    """Ranks that work in `solve` and wait in a barrier, for the shares `in_mpi` of their time."""
    run = Synthetic()
    solve = run.function("solve")
    for rank, (window_s, share) in enumerate(zip(windows_s, in_mpi)):
        run.rank(window_s, [dict(mpi_s=share * window_s)], complete=0, saved_unix_s=1000 + window_s)
        run.mpi_call("MPI_Barrier", share * window_s, rank=rank)
        run.sample(solve, (1 - share) * window_s, rank=rank)
    return run


def test_a_later_save_is_not_more_work(report, text):
    run = saved_at([32, 64], in_mpi=[0.15, 0])
    found = report(run)
    assert found["imbalanced_functions"] == found["late_functions"] == []
    assert [finding["kind"] for finding in found["findings"]] == ["incomplete"]
    assert "saved after 32.0 s to 64.0 s" in " ".join(text(run).split())


def test_an_imbalance_beyond_the_difference_of_the_saves_is_still_found(report):
    found = report(saved_at([56, 64], in_mpi=[0.5, 0]))
    assert found["efficiency"]["mpi_load_balance"] == approx(0.75)
    assert row(found["findings"], kind="rank_imbalance")["function"] is None


def test_saves_at_about_one_time_are_compared_in_full(report):
    found = report(saved_at([63, 64], in_mpi=[0.15, 0]))
    assert row(found["findings"], kind="rank_imbalance")["function"] == "solve"
    assert row(found["imbalanced_functions"], name="solve")["rank"] == 1


def test_a_profile_of_some_ranks_says_so_and_guesses_nothing_about_the_rest(report, text):
    run = Synthetic(ranks=4)
    for rank in 0, 1:
        run.rank(10, [dict(mpi_s=5 - rank), dict(mpi_idle_s=5 - rank, omp_imbalance_s=3)])
        run.mpi_call("MPI_Waitall", 5 - rank, kind="completion", rank=rank)
    found = report(run)
    assert (found["run"]["complete"], found["run"]["missing_ranks"]) == (False, "2-3")
    assert [(finding["kind"], finding["speedup"]) for finding in found["findings"]] == [
        ("incomplete", None), ("thread_imbalance", None)]
    assert found["findings"][0]["title"] == "The profile has only 2 of 4 ranks"
    assert found["efficiency"]["mpi"] == approx(0.55)
    assert {value for key, value in found["efficiency"].items() if "mpi_" in key} == {None}
    assert set(found["speedups"].values()) == {None}
    assert found["late_ranks"] == []
    everything = " ".join(text(run, "--view", "all").split() + text(run).split())
    assert "another folder" in everything and "times of all ranks" in everything
    assert "did not finish" not in everything and "INCOMPLETE RUN" not in everything
