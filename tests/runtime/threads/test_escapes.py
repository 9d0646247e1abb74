"""A thread's state recovers when a longjmp, an exception or a cancellation leaves a wrapper."""

import pytest

from support.harness import PASSIVE, retrying, timing
from support.tables import state_sums, table

UNIT_S = 0.1
SOURCES = "-O2 -g -fopenmp escapes.c escapes_throw.cpp -lstdc++"
COMPILERS = ["gcc", "clang"]


def main_thread(profile):
    """Its states, in units."""
    states = state_sums(table(profile, "threads")[:1])
    return {state: seconds / UNIT_S for state, seconds in states.items()}


@pytest.mark.parametrize("compiler, way, wait", [
    ("gcc", "jump", "semaphore"), ("gcc", "jump", "mutex"), ("gcc", "jump", "barrier"),
    ("gcc -D_FORTIFY_SOURCE=2", "jump", "semaphore"), ("gcc", "signal-stack", "semaphore"),
    ("gcc", "jump", "openmp-lock"), ("clang", "jump", "openmp-lock"),
    ("gcc", "jump", "team"), ("clang", "jump", "team"),
    ("gcc", "throw", "semaphore"), ("gcc", "throw", "mutex"), ("gcc", "throw", "openmp-lock"),
    ("gcc", "throw", "team"), ("gcc", "cancel", "semaphore"), ("gcc", "stay", "mutex")])
@retrying
def test_a_wait_ends_when_it_is_left(headroom, build, compiler, way, wait):
    profile = headroom.profile(build(f"{compiler} {SOURCES}"), way, wait, env=PASSIVE)
    states = main_thread(profile)
    with timing():
        assert states["omp_imbalance" if wait == "team" else "lock"] == pytest.approx(1, abs=0.5)
        assert states["useful"] == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("scenario", ["region", "serialised"])
@retrying
def test_a_region_ends_at_the_jump_that_leaves_it(headroom, build, compiler, scenario):
    profile = headroom.profile(build(f"{compiler} {SOURCES}"), scenario)
    [region] = table(profile, "regions")
    assert region["starts"] == 1
    with timing():
        assert region["wall_s"] / UNIT_S == pytest.approx(1, abs=0.5)
        assert main_thread(profile)["useful"] == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize("compiler", COMPILERS)
@retrying
def test_a_jump_out_of_a_task(headroom, build, compiler):
    profile = headroom.profile(build(f"{compiler} {SOURCES}"), "task")
    with timing():
        assert main_thread(profile)["useful"] == pytest.approx(3, abs=0.5)


def test_jumps_at_any_moment_lose_no_time(headroom, build):
    profile = headroom.profile(build(f"gcc {SOURCES}"), "any-moment")
    states = main_thread(profile)
    assert states["useful"] >= 2
    assert states["useful"] + states["lock"] == pytest.approx(
        table(profile, "ranks")[0]["window_s"] / UNIT_S)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("scheduler", ["thread", "fibre"])
@retrying
def test_a_region_goes_on_when_its_fibre_yields(headroom, build, compiler, scheduler):
    program = build(f"{compiler} -O2 -g -fopenmp yielding_fibre.c")
    profile = headroom.profile(program, scheduler, env=PASSIVE)
    assert table(profile, "notes") == []
    assert sum(region["starts"] for region in table(profile, "regions")) == 2
    with timing():
        assert main_thread(profile)["omp_imbalance"] == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_yield_that_looks_final_makes_the_efficiency_unknown(headroom, build, compiler):
    program = build(f"{compiler} -O2 -g -fopenmp yielding_fibre.c")
    profile = headroom.profile(program, "shared", env=PASSIVE)
    assert ["longjmp" in note["text"] for note in table(profile, "notes")] == [True]
    assert headroom.report(profile)["efficiency"]["parallel"] is None
