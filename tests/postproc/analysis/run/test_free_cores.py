"""The run as on free cores, from measurements whose every number is chosen."""

import math

import pytest
from pytest import approx

from support.harness import row
from support.sets import document, notes, save
from support.synthetic import PROGRAM, Synthetic


def at_half_speed(work_s, window_s, waits="mpi_s", **columns):
    """A thread that has a core half of the time, and spins when it has nothing to do."""
    return {"useful_s": 2 * work_s, waits: window_s - 2 * work_s, "useful_cpu_s": work_s,
            "cpu_s": window_s / 2, "runnable_s": window_s / 2, **columns}


def ranks_at_half_speed(*work_s, **columns):
    run, window_s = Synthetic(), 2 * max(work_s)
    for seconds in work_s:
        run.rank(window_s, [at_half_speed(seconds, window_s)], **columns)
    return run


def losses(result):
    return [(finding["kind"], finding["speedup"]) for finding in result["findings"]
            if finding["basis"] == "measured"]


def test_a_free_node_is_left_as_measured(report):
    run = Synthetic()
    run.rank(10, [{}, {"omp_imbalance_s": 4}])
    result = report(run)
    assert not result["free_cores"]["busy_node"]
    assert result["free_cores"]["elapsed_s"] == 10
    assert result["free_cores"]["parallel"] == result["efficiency"]["parallel"] == approx(0.8)


def test_the_load_comes_first_and_the_gains_multiply(report, text):
    run = ranks_at_half_speed(6, 2)
    result = report(run)
    assert losses(result) == [("displaced", approx(2)), ("rank_imbalance", approx(1.5))]
    assert result["free_cores"]["elapsed_s"] == approx(6)
    assert result["run"]["possible_speedup"] == approx(3)
    screen = " ".join(text(run).split())
    assert row(result["findings"], kind="rank_imbalance")["evidence"] in screen
    assert "as on free cores, in ~6.00 s" in screen


def test_the_load_comes_first_even_if_it_costs_less(report):
    assert losses(report(ranks_at_half_speed(9, 1, 1, 1))) == [
        ("displaced", approx(2)), ("rank_imbalance", approx(3))]


def test_a_slight_load_does_not_come_first(report):
    run = Synthetic()
    run.rank(10, [dict(useful_cpu_s=9.2, cpu_s=9.2, runnable_s=0.8)])
    run.rank(10, [dict(mpi_s=8, useful_cpu_s=2)])
    assert [kind for kind, _ in losses(report(run))] == ["rank_imbalance", "displaced"]


def test_one_displaced_rank_is_not_overworked(report):
    run = Synthetic()
    run.rank(10, [at_half_speed(5, 10)])
    run.rank(10, [dict(mpi_s=5, useful_cpu_s=5)])
    assert losses(report(run)) == [("displaced", approx(2))]


def test_the_load_cannot_hide_an_imbalance_by_slowing_the_lighter_rank(report):
    run = Synthetic()
    run.rank(9, [dict(useful_cpu_s=9)])
    run.rank(9, [at_half_speed(3, 9)])
    assert losses(report(run)) == [("displaced", None), ("rank_imbalance", approx(1.5))]


def test_work_from_a_queue_only_shows_who_had_a_core(report):
    run = Synthetic()
    run.rank(10, [dict(useful_cpu_s=10), at_half_speed(5, 10, "omp_imbalance_s")])
    assert losses(report(run)) == [("displaced", approx(10 / 7.5))]


def test_waits_for_locks_are_named_and_not_promised_as_the_loads(report):
    run = Synthetic()
    run.rank(12, [at_half_speed(3, 12, "lock_s") | dict(lock_s=3, omp_imbalance_s=3)] * 2)
    assert losses(report(run)) == [("displaced", approx(2)), ("locks", None)]


@pytest.mark.parametrize("switches, displaced", [(400_000, False), (600, True)])
def test_ranks_that_yield_to_each_other_while_they_wait_are_no_load(report, switches, displaced):
    run = Synthetic()
    for rank in range(2):
        run.rank(10, [dict(useful_s=6, mpi_s=4, useful_cpu_s=0.1, cpu_s=2, runnable_s=2,
                           involuntary_switches=switches)])
        run.mpi_call("MPI_Recv", 4, "p2p", calls=500, rank=rank)
    assert ("displaced" in dict(losses(report(run)))) == displaced


def with_slow_sends(thread):
    """Two ranks spend 4 s of 10 in 1,000 small sends."""
    run = Synthetic()
    for rank in range(2):
        run.rank(10, [thread], has_mpi_times=1, late_s=math.nan, late_calls=-1)
        run.mpi_call("MPI_Isend", 4, "p2p", calls=1000, rank=rank, transfer_s=math.nan)
        run.add("mpi_times", rank=rank, peer=-1, calls=1000, messages=1000, bytes=8000, time_s=4,
                time_class=20)
    return run


def test_losing_the_core_inside_a_call_moves_no_data(report):
    result = report(with_slow_sends(at_half_speed(3, 10, involuntary_switches=1000)))
    assert result["efficiency"]["mpi_transfer"] > 0.99
    assert [kind for kind, _ in losses(result)] == ["displaced"]


def test_a_light_load_does_not_excuse_a_slow_network(report):
    result = report(with_slow_sends(dict(mpi_s=4, cpu_s=9.4, runnable_s=0.6, useful_cpu_s=5.64,
                                         involuntary_switches=150)))
    assert result["efficiency"]["mpi_transfer"] == approx(1 - (4 - 2 * 0.6) / 10)
    assert [kind for kind, _ in losses(result)][:2] == ["network", "displaced"]


@pytest.mark.parametrize("seen_s, elapsed_s", [(0, 3), (1, 4)])
def test_looks_tell_whether_a_thread_slept_in_its_work_or_its_waits(report, seen_s, elapsed_s):
    run = Synthetic()
    run.rank(10, [dict(useful_s=7, omp_imbalance_s=3, useful_cpu_s=3, cpu_s=4.5, runnable_s=4.5,
                       looks=100, seen_blocked_s=seen_s)] * 2)
    assert report(run)["free_cores"]["elapsed_s"] == approx(elapsed_s)


def test_a_worker_with_little_of_a_core_still_counts(report):
    run = Synthetic()
    starved = dict(team_member=0, cpu_s=1, runnable_s=9, useful_cpu_s=1)
    run.rank(10, [starved, dict(role=PROGRAM, team_member=0, cpu_s=0.001)])
    assert report(run)["run"]["threads"] == 1  # The other is a watchdog beside a busy thread.


def test_own_cost_is_a_share_of_the_run_as_measured(report):
    def caveats(own_cost_s):
        found = report(ranks_at_half_speed(5, own_cost_s=own_cost_s))["findings"]
        return [finding["evidence"] for finding in found if finding["kind"] == "own_cost"]
    assert caveats(0.4) == [] and caveats(0.8) == ["Headroom took about 800 ms, 8.0% of the run."]


def test_phases_on_the_first_screen_are_on_free_cores_too(text):
    run = ranks_at_half_speed(4)
    run.add("phases", name="solve", entries=1, wall_s=6, useful_s=6)
    (line,) = [line for line in text(run).splitlines() if "solve" in line]
    assert "3.00 s" in line


def test_a_quota_or_the_jobs_own_children_get_the_blame_for_what_they_take(report):
    quota = report(ranks_at_half_speed(5, cpu_quota=0.5, throttled_s=5))
    assert losses(quota) == [("cpu_quota", approx(2))]
    assert "0.5 PUs" in quota["findings"][0]["evidence"]
    crowded = report(ranks_at_half_speed(5, children_cpu_s=4))
    assert "Child processes" in row(crowded["findings"], kind="displaced")["title"]


def alone(elapsed_s, **columns):
    run = Synthetic()
    run.rank(elapsed_s, **columns)
    return run


def test_compare_says_what_the_load_and_children_changed(headroom, tmp_path):
    sides = [save(run, tmp_path / f"{i}.h5") for i, run in
             enumerate([alone(5), ranks_at_half_speed(5), alone(5, children_cpu_s=2)])]
    result = document(headroom, "compare", *sides)
    assert row(result["unseen"], key="free_elapsed_s")["values"] == approx([5, 5, 5])
    assert row(result["unseen"], key="children_cpu_s")["values"] == [0, 0, 2]
    assert "Waits for a core cost up to 5.00 s in r1, and 0 s in r0" in notes(result)
    assert "Child processes use a CPU for 2.00 s in r2, and 0 s in r0" in notes(result)
    assert notes(result).count("in r0.") == 2


def test_scaling_warns_of_a_point_on_a_busy_node(headroom, tmp_path):
    points = [save(alone(10), tmp_path / "1.h5"),
              save(ranks_at_half_speed(5, 5), tmp_path / "2.h5")]
    assert "at 2x1, waits for a core took up to 50.0%" in notes(
        document(headroom, "scaling", *points))
