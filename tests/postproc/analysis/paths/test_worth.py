"""The worth of a function, against a simulation of the job without it."""

import functools
import math
import random

import pytest
from pytest import approx

from support.harness import row
from support.synthetic import CUT, FORK, Synthetic


def length_s(step, without=None):
    """A step is a list of each rank's or thread's seconds by function. All meet after it."""
    return max(sum(time_s for name, time_s in own.items() if name != without) for own in step)


def true_worth(steps, name):
    return sum(map(length_s, steps)) / sum(length_s(step, name) for step in steps)


def mpi_run(steps, places=None):
    """`places` gives each step its function in the program's text; by default each has its own."""
    run, elapsed_s = Synthetic(), sum(map(length_s, steps))
    places = places or range(len(steps))
    lines = {place: [run.function(f"phase{place}", file="app.c", line=line) for line in (1, 2)]
             for place in places}
    for rank in range(len(steps[0])):
        waits_s = [length_s(step) - sum(step[rank].values()) for step in steps]
        run.rank(elapsed_s, threads=[dict(mpi_s=sum(waits_s))])
        for step, place, wait_s in zip(steps, places, waits_s):
            work, meeting = lines[place]
            for name, cpu_s in step[rank].items():
                run.path("main", work, name, cpu_s=cpu_s, rank=rank)
            run.mpi_path("main", meeting, call="MPI_Barrier", time_s=wait_s, rank=rank)
    return run


def openmp_run(steps, places=None, spins=True):
    """Each place is a region. Without spinning, no sample sees a wait."""
    run, elapsed_s = Synthetic(), sum(map(length_s, steps))
    waits_s = [[length_s(step) - sum(own.values()) for own in step] for step in steps]
    run.rank(elapsed_s, threads=[dict(omp_imbalance_s=sum(own)) for own in zip(*waits_s)])
    for index, step in enumerate(steps):
        fork = ["main", f"region{places[index] if places else index}", FORK]
        for thread, own in enumerate(step):
            for name, cpu_s in own.items():
                run.path(*fork, name, cpu_s=cpu_s, thread=thread)
            if spins and waits_s[index][thread]:
                run.path(*fork, cpu_s=waits_s[index][thread], thread=thread, state="omp_imbalance")
    return run


def functions(report, run):
    return {f["name"]: f for f in report(run, "--view", "functions")["functions"]}


MAKERS = [mpi_run, openmp_run, functools.partial(openmp_run, spins=False)]
UNEVEN = [{"common": 40, "on_fast": 50}, {"common": 40, "on_slow": 80, "small": 20}]


@pytest.mark.parametrize("make", MAKERS)
def test_slack_bounds_the_worth(report, make):
    found = functions(report, make([UNEVEN]))
    assert {name: found[name]["worth"] for name in ("on_fast", "on_slow", "small", "common")} == (
        approx({"on_fast": 1, "on_slow": 14 / 9, "small": 14 / 12, "common": 1.4}))
    assert (found["main"]["worth"], found["main"]["worth_text"]) == (None, "over 20×")


def test_waiting_in_one_phase_does_not_pay_for_work_in_another(report):
    steps = [[{"common": 20, "on_fast": 40}, {"common": 20}],
             [{"common": 20}, {"common": 20, "on_slow": 70}]]
    found = functions(report, mpi_run(steps))
    assert [found[name]["worth"] for name in ("on_fast", "on_slow")] == approx([15 / 11, 15 / 8])


@pytest.mark.parametrize("make", MAKERS)
def test_those_that_take_turns_give_a_range(report, make):
    steps = [UNEVEN, UNEVEN[::-1]]
    found = functions(report, make(steps, places=[0, 0]))
    for name in "on_slow", "on_fast":
        assert found[name]["worth"] is None
        assert found[name]["worth_low"] <= true_worth(steps, name) <= found[name]["worth_high"]


def random_job(seed):
    """Up to four phases, in any order in the text. In every third job, members then swap roles."""
    choose = random.Random(seed)
    members, count = choose.randint(2, 5), choose.randint(1, 4)
    steps = [[{name: choose.uniform(5, 100)
               for name in choose.sample("abcde", choose.randint(2, 4))}
              for _ in range(members)] for _ in range(count)]
    turns = members if seed % 3 == 0 else 1
    return ([step[turn:] + step[:turn] for turn in range(turns) for step in steps],
            choose.sample(range(count), count) * turns)


@pytest.mark.parametrize("seed", range(12))
def test_a_number_comes_true_and_a_range_holds_the_truth(report, seed):
    steps, places = random_job(seed)
    for run in mpi_run(steps, places), openmp_run(steps, places, spins=seed % 2):
        found = functions(report, run)
        for name in set("abcde") & set(found):
            truth, function = true_worth(steps, name), found[name]
            assert truth <= 1.02 * (function["worth_high"] or math.inf)
            # Roles of nearly one length can be swapped with hardly a wait to show it.
            assert truth >= function["worth_low"] / (1.02 if seed % 3 else 1.1)
            assert function["worth"] in (None, approx(truth, rel=0.05))


def test_a_caller_of_a_region_takes_its_overhead_and_turns_along(report):
    run = Synthetic()
    run.rank(100, threads=[dict(omp_imbalance_s=20, omp_overhead_s=10),
                           dict(useful_s=30, omp_imbalance_s=20)])
    run.path("main", "serial", cpu_s=40)
    run.path("main", "solve", FORK, cpu_s=10, state="omp_overhead")
    for thread in 0, 1:
        run.path("main", "solve", FORK, "kernel", cpu_s=30, thread=thread)
        run.path("main", "solve", FORK, cpu_s=20, thread=thread, state="omp_imbalance")
    found = functions(report, run)
    assert [found[name]["worth"] for name in ("solve", "serial")] == approx([100 / 40, 100 / 60])
    assert found["kernel"]["worth"] is None
    assert [found["kernel"]["worth_low"], found["kernel"]["worth_high"]] == approx(
        [100 / 70, 100 / 50], rel=0.02)


def test_a_function_may_take_along_the_threads_that_it_starts(report):
    """The main thread works beside one that it starts, and never waits for it."""
    run = Synthetic()
    run.rank(100, threads=[{}, dict(role=1, team_member=0, lives=1)])
    run.path("main", "MAIN", "run", "solve", cpu_s=95)
    run.path("main", "MAIN", "run", "log", cpu_s=5)
    run.path("worker", "solve", cpu_s=100, thread=1)
    found = functions(report, run)
    assert [found[name]["worth_text"] for name in ("main", "MAIN")] == ["over 20×"] * 2
    assert (found["run"]["worth"], found["run"]["worth_high"]) == (None, None)
    assert found["log"]["worth_high"] < 1.06


def test_main_does_not_take_along_what_runs_before_it(report):
    run = Synthetic()
    run.rank(100)
    run.path("constructor", cpu_s=25)
    run.path("main", "solve", cpu_s=75)
    assert functions(report, run)["main"]["worth"] == approx(4)


def test_waits_for_a_core_are_left_out(report):
    run = Synthetic()
    run.rank(200, threads=[dict(cpu_s=100, runnable_s=100)])
    run.path("main", "half", cpu_s=50)
    run.path("main", "rest", cpu_s=50)
    assert functions(report, run)["half"]["worth"] == approx(2, rel=0.01)


def on_a_busy_node(run):
    for rank, thread in zip(run.tables["ranks"], run.tables["threads"]):
        thread.update(runnable_s=rank["window_s"] / 2, mpi_s=1.5 * thread["mpi_s"],
                      useful_s=1.5 * thread["useful_s"])
        rank["window_s"] *= 1.5
    return run


def test_on_a_busy_node_a_wait_may_be_for_work_or_for_the_load(report):
    steps = [[{"first": 20}, {"first": 100}], [{"second": 30}, {}]]
    second = functions(report, on_a_busy_node(mpi_run(steps)))["second"]
    assert second["worth_low"] <= true_worth(steps, "second") <= 1.01 * second["worth_high"]


def test_on_a_busy_node_the_low_end_allows_for_ranks_that_take_turns(report):
    steps = [[{"read": 50}, {}], [{"flux": 25, "edges": 20}, {"flux": 25, "chemistry": 60}]]
    found = functions(report, on_a_busy_node(mpi_run(steps)))
    for name in "read", "flux", "edges", "chemistry":
        assert found[name]["worth_low"] <= 1.01 * true_worth(steps, name), name
    assert found["flux"]["worth_low"] > 1.1 and found["main"]["worth_text"] == "over 20×"


def test_on_a_busy_node_a_functions_waits_for_locks_may_be_its_own(report):
    run = Synthetic()
    run.rank(150, threads=[dict(useful_s=90, lock_s=60, cpu_s=100, runnable_s=50),
                           dict(useful_s=15, lock_s=60, cpu_s=50, runnable_s=25)])
    run.path("main", "serial", cpu_s=50)
    for thread in 0, 1:
        run.path("main", "tally", FORK, "add", cpu_s=10, thread=thread)
        run.path("main", "tally", FORK, cpu_s=40, thread=thread, state="lock")
    assert (functions(report, run)["tally"]["worth_high"] or math.inf) >= 100 / 50 / 1.01


@pytest.mark.parametrize("is_cut", [False, True])
def test_time_that_may_be_any_functions_widens_the_range(report, is_cut):
    run = Synthetic()
    run.rank(100)
    run.path("main", "solve", "dot", cpu_s=25)
    run.path("main", "rest", cpu_s=25)
    if is_cut:
        run.path(CUT, "dot", cpu_s=50)
    solve = functions(report, run)["solve"]
    assert solve["worth"] is None
    assert [solve["worth_low"], solve["worth_high"]] == approx([100 / 75, 100 / 25], rel=0.02)


def test_a_run_that_did_not_finish_has_no_worth(report):
    run = Synthetic()
    run.rank(10, complete=0)
    run.path("main", "solve", cpu_s=10)
    found = report(run)
    assert row(found["functions"], name="solve")["worth_low"] is None
    assert "did not finish" in found["not_measured"]["functions.worth"]
