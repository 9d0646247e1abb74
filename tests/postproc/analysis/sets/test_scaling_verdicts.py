"""Sets of runs on which `headroom scaling` could easily give the wrong advice."""

import re

import numpy
import pytest
from pytest import approx

from support.harness import row
from support.sets import document, fail, notes, save, sweep_of, timed
from support.synthetic import Synthetic

FLAT = {(1, 1): [10], (1, 2): [10.1], (1, 4): [10.3], (1, 8): [10.7]}
AMDAHL = {(1, threads): [0.5 + 9.5 / threads] for threads in (1, 2, 4, 8)}
TIMEOUT = "stopped at the limit of 60 s"


def advice(headroom, folder, *options):
    report = document(headroom, "scaling", *options, folder)
    return report, report["recommendation"], notes(report)


@pytest.mark.parametrize("command", [
    lambda _, threads: f"./app -t {threads} {600 * threads}",
    lambda _, threads: f"./app --time=0.{threads}0 in.dat",
    lambda _, threads: f"./app -s {round(30 * threads ** (1 / 3))}"])
def test_a_size_that_grows_with_the_threads_makes_weak_scaling(headroom, tmp_path, command):
    report, chosen, said = advice(headroom, sweep_of(tmp_path, FLAT, command))
    assert (chosen["scaling"], chosen["work"], chosen["threads"]) == ("weak", "grows", 8)
    assert "read as with --weak" in said
    assert report["points"] == advice(headroom, tmp_path, "--weak")[0]["points"]
    assert advice(headroom, tmp_path, "--strong")[1]["threads"] == 1


@pytest.mark.parametrize("command", ["./lulesh -s 30", lambda _, threads: f"./app in.{threads}"])
def test_work_that_may_grow_gives_no_serial_fraction(headroom, tmp_path, command):
    report, chosen, said = advice(headroom, sweep_of(tmp_path, FLAT, command))
    assert chosen["work"] == "may grow" and report["fits"] == report["curves"] == []
    assert all(point["serial_fraction"] is None for point in report["points"])
    assert "give --weak" in said and "If the work is the same, use 1 thread" in said


def test_work_that_follows_only_the_ranks_gives_no_advice(headroom, tmp_path):
    times = {(ranks, threads): [8 / threads] for ranks in (1, 2) for threads in (1, 2, 4)}
    _, chosen, said = advice(headroom, sweep_of(tmp_path, times, lambda r, _: f"./app {r}000"))
    assert (chosen["work"], chosen["layout"], chosen["fastest_layout"]) == ("changes", None, None)
    assert "from 1000 to 2000" in said and "Use " not in said


@pytest.mark.parametrize("command", [
    lambda _, threads: f"./app -ntomp {threads}", lambda _, threads: f"./app --mem {threads}00M",
    lambda _, threads: f"./app --chunk {4096 // threads} -o out.{91000 + threads}"])
def test_other_arguments_leave_strong_scaling_alone(headroom, tmp_path, command):
    report, chosen, _ = advice(headroom, sweep_of(tmp_path, AMDAHL, command))
    assert (chosen["work"], chosen["threads"]) == ("same", 8)
    assert row(report["fits"], preferred=True)["serial_fraction"] == approx(0.05)


def test_instructions_tell_shared_bandwidth_from_more_work(headroom, tmp_path):
    for threads in (1, 2, 4):
        run = timed(10, threads)
        run.add("counters", counter=0, name="PAPI_TOT_INS")
        for thread in range(threads):
            run.add("thread_counters", thread=thread, total=8e9 / threads, useful=8e9 / threads)
        save(run, tmp_path / f"{threads}.h5")
    assert advice(headroom, tmp_path)[1]["work"] == "same"


def test_idle_threads_are_a_serial_program_and_not_more_work(headroom, tmp_path):
    for threads in (1, 2, 4):
        run = Synthetic()
        run.rank(10, [{}] + [{"useful_s": 0}] * (threads - 1))
        save(run, tmp_path / f"{threads}.h5")
    report, chosen, _ = advice(headroom, tmp_path)
    assert (chosen["threads"], report["fits"][0]["serial_fraction"]) == (1, approx(1))


def test_weak_is_questioned_where_the_work_stays(headroom, tmp_path):
    assert "does not seem to grow" in advice(headroom, sweep_of(tmp_path, AMDAHL), "--weak")[2]
    assert "not both" in headroom("scaling", "--weak", "--strong", tmp_path, status=2).stderr


def test_the_side_of_a_matrix_makes_no_weak_scaling(headroom, tmp_path):
    sweep_of(tmp_path, {(1, p): [10 * p] for p in (1, 2, 4)}, lambda _, p: f"./app {600 * p}")
    assert advice(headroom, tmp_path)[1]["work"] == "changes"
    assert "may grow faster than the threads" in advice(headroom, tmp_path, "--weak")[2]


def test_a_rejected_law_gives_no_figures(headroom, tmp_path):
    sweep_of(tmp_path, {(1, 1): [10], (1, 2): [0.5], (1, 4): [9], (1, 8): [0.1]})
    report, _, _ = advice(headroom, tmp_path, "--predict=64")
    assert [(fit["holds"], fit["serial_fraction"], fit["max_speedup"]) for fit in report["fits"]] \
        == [(False, None, None)] * 2
    assert report["predictions"] == report["curves"] == []
    assert "does not describe" in report["not_measured"]["fits.serial_fraction"]


def test_random_sweeps_give_bounded_figures_and_sound_advice(headroom, tmp_path):
    random = numpy.random.default_rng(1)
    for trial in range(16):
        serial, noise = random.choice([0, 0.02, 0.3]), random.choice([0.01, 0.05, 0.5])
        times = {(1, p): [(serial + (1 - serial) / p) * random.lognormal(0, noise)]
                 for p in (1, 2, 4, 8)[:random.integers(3, 5)]}
        report, chosen, _ = advice(headroom, sweep_of(tmp_path / str(trial), times), "--strong",
                                   "--predict=16,100000", "--efficiency=30%")
        for predicted in report["predictions"] + report["curves"]:
            assert predicted["elapsed_high_s"] <= 100 * predicted["elapsed_low_s"]
        assert all((fit["max_speedup"] or 1) < 1000 for fit in report["fits"])
        good = [point for point in report["points"] if point["efficiency"] >= 0.3]
        assert chosen["layout"] == max(good, key=lambda point: point["speedup"])["layout"]


@pytest.mark.parametrize("middle_s, is_loose", [(5.0, False), (5.3, True)])
def test_a_count_by_a_loose_fit_is_qualified(headroom, tmp_path, middle_s, is_loose):
    sweep_of(tmp_path, {(1, 1): [10], (1, 2): [middle_s], (1, 4): [2.5]})
    said = advice(headroom, tmp_path)[2]
    assert "holds beyond 16 threads" in said and ("in doubt" in said) == is_loose


def test_a_failed_baseline_is_named(headroom, tmp_path):
    report, _, said = advice(headroom, sweep_of(tmp_path, {**AMDAHL, (1, 1): [TIMEOUT] * 2}))
    assert f"every run at 1x1 failed ({TIMEOUT})" in said and "efficiency against 1x2" in said
    assert report["failures"] == [
        {"layout": "1x1", "threads": 1, "failed": 2, "succeeded": 0, "reason": TIMEOUT}]


def test_no_law_is_followed_past_a_count_that_failed(headroom, tmp_path):
    times = {(1, p): [0.1 + 9.9 / p] for p in (1, 2, 4, 8)}
    report, chosen, said = advice(headroom, sweep_of(tmp_path, {**times, (1, 16): [TIMEOUT]}))
    assert "every run at 1x16 failed" in said and "efficiency holds" not in said
    assert chosen["fitted_threads"] is None and report["predictions"] == []
    assert max(point["threads"] for point in report["curves"]) < 16


def test_a_point_that_sometimes_crashes_is_not_advised(headroom, tmp_path):
    sweep_of(tmp_path, {**AMDAHL, (1, 8): [1.7, "killed by signal 11", "killed by signal 11"]})
    _, chosen, said = advice(headroom, tmp_path)
    assert chosen["threads"] == 4
    assert "2 of 3 runs at 1x8 failed" in said and "would otherwise be the choice" in said


def test_failures_in_a_sweep_made_by_hand(headroom, tmp_path):
    sweep_of(tmp_path, AMDAHL)
    fail(tmp_path / "big.h5", "./app")
    killed = Synthetic()
    killed.rank(1, complete=0)
    killed.add("settings", name="OMP_NUM_THREADS", value="32")
    save(killed, tmp_path / "killed.h5")
    report, _, said = advice(headroom, tmp_path)
    assert [failed["layout"] for failed in report["failures"]] == [None, "1x32"]
    assert "1 run of unknown layout failed" in said


@pytest.mark.parametrize("times, equals", [
    ({(8, 1): [8.1, 8.6, 7.6], (4, 2): [8, 8.5, 7.5], (1, 8): [12, 12.1, 11.9]}, "8x1"),
    ({(8, 1): [8], (4, 2): [8], (2, 4): [8.2], (1, 8): [12]}, "4x2, 2x4"),
    ({(1, 1): [30, 30.1], (4, 1): [8, 8.4], (2, 2): [8.1, 8.5]}, "2x2"),
    ({(8, 1): [8, 8.1], (1, 8): [12, 12.1]}, None)])
def test_equal_layouts_are_named_together(headroom, tmp_path, times, equals):
    _, chosen, said = advice(headroom, sweep_of(tmp_path, times))
    assert chosen["equal_layouts"] == equals
    assert ("cannot tell them apart" in said) == bool(equals) != ("is the fastest" in said)


@pytest.mark.parametrize("efficiency, shown", [(0.696, "0.696"), (0.6999, "0.699")])
def test_an_efficiency_is_not_rounded_up_to_the_target(headroom, tmp_path, efficiency, shown):
    sweep_of(tmp_path, {(1, 1): [10], (1, 2): [5.5], (1, 4): [2.5 / efficiency]})
    text = headroom("scaling", "--view=speedup", tmp_path).stdout
    assert re.search(rf"1x4 .* {shown} ", text) and "0.70" not in text
    _, chosen, said = advice(headroom, tmp_path)
    assert chosen["threads"] == 2 and f"1x4 only just misses that, at {shown}" in said


def test_points_under_different_allocators_are_a_mixture(headroom, tmp_path):
    sweep_of(tmp_path, AMDAHL)
    run = timed(1, 16, command="./app")
    run.add("settings", name="MALLOC_ARENA_MAX", value="1")
    run.add("settings", name="OMP_NUM_THREADS", value="16")
    save(run, tmp_path / "16.h5")
    assert "the runs differ in MALLOC_ARENA_MAX." in advice(headroom, tmp_path)[2]
