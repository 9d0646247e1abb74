"""Headroom takes next to nothing of the program's stacks."""

import signal

import pytest

from support.awkward import COUNTING, GENTLE, marked
from support.harness import call, row
from support.tables import table

# Binding a symbol lazily takes some KiB, which would hide what Headroom takes.
FLAGS = "-O2 -g -D_GNU_SOURCE -fopenmp -Wl,-z,now fibres.c"
BOUND_AT_LOAD = {"LD_BIND_NOW": 1}
# A few small frames. That of one signal is larger.
OUR_BYTES = 1024


def stack_bytes(result):
    return {name: int(used) for name, used in map(str.split, result.stdout.splitlines())}


def assert_little_more(with_us, without, most=OUR_BYTES):
    more = {name: used - stack_bytes(without)[name] for name, used in stack_bytes(with_us).items()}
    assert len(more) >= 5 and max(more.values()) < most, more


def sampled_s(headroom):
    return sum(sample["cpu_s"] for sample in table(headroom.folder / "a.h5", "samples"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_samples_and_first_calls_on_a_fibre(headroom, build, compiler):
    command = [build(f"{compiler} {FLAGS}"), "first-calls"]
    assert_little_more(marked(headroom, *command, env={**COUNTING, **BOUND_AT_LOAD}),
                       call(command, env={**GENTLE, **BOUND_AT_LOAD}))
    report = headroom.report("a.h5")
    assert report["functions"][0]["name"] == "work"
    assert len(report["regions"]) == len(report["phases"]) == 1


def test_first_mpi_calls_on_a_fibre(mpi):
    command = [mpi.build("mpicc", f"-DWITH_MPI {FLAGS}"), "first-calls"]
    env = {**GENTLE, **COUNTING, **BOUND_AT_LOAD}
    assert_little_more(mpi.launch("a.h5", 1, *command, env=env),
                       mpi.launch("b.h5", 1, "env", "-u", "LD_PRELOAD", *command, env=env),
                       most=2 * OUR_BYTES)
    assert row(mpi.report("a.h5")["mpi"], function="MPI_Barrier")["calls"] == 1


def test_sampling_goes_on_after_its_signal_was_ignored_for_a_moment(headroom, build):
    marked(headroom, build(f"gcc {FLAGS}"), "resets-signal", env=COUNTING)
    assert sampled_s(headroom) == pytest.approx(0.4, abs=0.1)


@pytest.mark.parametrize("scenario, cpu_s", [("own", 0.5), ("none", 0.4), ("jumps-out", 0.4)])
def test_sampling_goes_on_beside_the_programs_signal_stack(headroom, build, scenario, cpu_s):
    result = marked(headroom, build(f"gcc {FLAGS}"), scenario, env=COUNTING)
    assert stack_bytes(result).get("samples", 0) < OUR_BYTES
    assert sampled_s(headroom) == pytest.approx(cpu_s, abs=0.1)


@pytest.mark.parametrize("scenario", ["tiny", "local"])
def test_a_signal_stack_that_is_unfit_for_samples_gets_none(headroom, build, scenario):
    marked(headroom, build(f"gcc {FLAGS}"), scenario)
    assert sampled_s(headroom) == pytest.approx(0.2, abs=0.07)
    assert "alternate signal stack" in headroom("report", "--view", "all", "a.h5").stdout


def test_a_signal_stack_that_is_installed_for_a_moment_gets_no_sample(headroom, build):
    assert marked(headroom, build(f"gcc {FLAGS}"), "momentary").stdout == ""
    assert headroom.report("a.h5")["run"]["complete"]


def test_a_stack_overflow_is_recorded(headroom, build):
    marked(headroom, "prlimit", "--stack=1000000", "--core=0", build(f"gcc {FLAGS}"), "overflow",
           status=-signal.SIGSEGV)
    assert "SIGSEGV" in headroom("report", "a.h5").stdout
