"""Signals, children, threads and descriptors of a profiled program."""

import signal
import time

import pytest

from support.awkward import (COUNTING, GNU_OPENMP, LLVM_OPENMP, SERIAL, marked, need_counters,
                             preloaded)
from support.harness import row
from support.jobs import names, table_array


def survives(headroom, program, scenario, env=COUNTING, **options):
    assert marked(headroom, program, scenario, env=env, **options).stdout == "done\n"
    assert [name for name in names(headroom.folder) if not name.startswith("data")] == ["a.h5"]
    report = headroom.report("a.h5")
    assert report["run"]["complete"]
    return report


@pytest.mark.parametrize("scenario", ["sleeps", "blocked", "handlers", "children", "main-exits"])
def test_the_program_sees_no_change_and_is_still_sampled(headroom, build, scenario):
    report = survives(headroom, build(SERIAL), scenario)
    assert report["functions"][0]["name"] == "work"
    assert report["resources"]["peak_memory_bytes"] > 1 << 20


def test_a_program_may_take_the_samplers_signal(headroom, build):
    survives(headroom, build(SERIAL), "takes-sigurg")
    assert "SIGURG" in headroom("report", "--view", "all", "a.h5").stdout


def test_a_fatal_signal_in_ppoll_is_fatal(headroom, build):
    result = marked(headroom, build(SERIAL), "killed-in-ppoll", status=-signal.SIGTERM)
    assert result.stdout == "" and not headroom.report("a.h5")["run"]["complete"]


def test_children_of_an_openmp_program_write_nothing(headroom, build):
    assert preloaded(headroom, build(GNU_OPENMP), "plain,children").stdout == "done\n"
    assert names(headroom.folder) == ["a.h5"]
    assert len(headroom.report("a.h5")["regions"]) >= 1


def test_exec_hands_the_profile_to_the_new_program(headroom, build):
    report = survives(headroom, build(SERIAL), "replaced")
    assert report["run"]["command"] == "awkward plain"


def test_the_command_is_kept_as_typed(headroom, build):
    assert survives(headroom, build(SERIAL), "plain,plain")["run"]["command"].endswith(
        " plain,plain")


def test_100000_threads_share_a_few_slots(headroom, build):
    report = survives(headroom, build(SERIAL), "churn", env={}, timeout=300)
    lives = table_array(headroom.folder / "a.h5", "threads")["lives"]
    assert lives.sum() == 100001 and len(lives) <= 51
    assert report["resources"]["peak_memory_bytes"] < 32 << 20


@pytest.mark.parametrize("command", [SERIAL, GNU_OPENMP, LLVM_OPENMP])
def test_small_stacks_do_not_overflow(headroom, build, command):
    assert survives(headroom, build(command), "small-stacks")["functions"][0]["name"] == "work"


def test_a_small_stack_can_start_the_measurement(headroom, build):
    result = preloaded(headroom, build(LLVM_OPENMP), "small-stacks", env=COUNTING)
    assert result.stdout == "done\n" and names(headroom.folder) == ["a.h5"]


def test_threads_may_be_cancelled_as_they_start(headroom, build):
    survives(headroom, build(SERIAL), "cancels")
    assert table_array(headroom.folder / "a.h5", "threads")[1]["lives"] == 200


@pytest.mark.parametrize("scenario", ["handler-exits", "handler-exits-at-once"])
def test_exit_from_a_signal_handler(headroom, build, scenario):
    program = build(SERIAL)
    for _ in range(5):
        start = time.monotonic()
        marked(headroom, program, scenario, env=COUNTING, status=signal.SIGALRM)
        # A handler that met one of our locks would wait out ten seconds.
        assert time.monotonic() - start < 10
    assert len(list(headroom.folder.glob("*.h5"))) == 5


def test_descriptors_that_the_program_took_over_are_left_alone(headroom, build):
    preloaded(headroom, build(GNU_OPENMP), "plain,closes-all", env=COUNTING)
    assert [file.read_text() for file in headroom.folder.glob("data*")] == ["mine"] * 16
    report = headroom.report("a.h5")
    assert report["run"]["complete"]
    need_counters(headroom.measure("true", env=COUNTING))
    assert "closed" in row(report["counters"], name="perf::PAGE-FAULTS")["missing_because"]
