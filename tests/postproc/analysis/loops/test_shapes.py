"""The loops that real compilers make of known source."""

import shutil

import pytest
from pytest import approx

from support.harness import PROGRAMS, retried, row, retrying, timing

BUILDS = [f"{compiler} {level} -g shapes.{ending}" for level in ("-O2", "-O3")
          for compiler, ending in [("gcc", "c"), ("clang", "c"), ("gfortran -fno-inline", "f90")]]
BUILDS += ["gcc -O0 -g shapes.c", "gcc -O2 -g -fno-pie -no-pie shapes.c"]


def counted_loops(headroom, program):
    headroom("count", "-o", "count.h5", "--", program)
    return headroom.report("count.h5", "--view", "loops")["loops"]


def loops_in(loops, function):
    return [loop for loop in loops if loop["function"].split("::")[-1] == function]


def line_of(text, source):
    lines = (PROGRAMS / source).read_text().splitlines()
    return 1 + next(number for number, line in enumerate(lines) if text in line)


@pytest.mark.parametrize("command", BUILDS)
def test_shapes(headroom, build, tmp_path, command):
    source = command.split()[-1]
    loops = counted_loops(headroom, build(command + (f" -J{tmp_path}" if "f90" in source else "")))

    nest = loops_in(loops, "nest")
    inner = row(nest, level="innermost", entries=35, flops=35 * 64)
    assert inner["iterations_per_entry"] * inner["flops_per_iteration"] == 64  # if unrolled too
    assert inner["line"] <= line_of("sink = grid", source) == inner["last_line"]
    assert inner["array_access_efficiency"] == 1
    assert row(nest, level="in-between", iterations=35)["iterations_per_entry"] == 7
    assert row(nest, level="outermost", depth=1)["iterations_per_entry"] == 5

    assert row(loops_in(loops, "branches"), level="single", paths=4, iterations_per_entry=64)
    assert row(loops_in(loops, "cases"), level="single", paths=7, iterations_per_entry=64)
    assert row(loops_in(loops, "calling"), calls=1, iterations=64)["needs"] == "calls inlined"
    if source == "shapes.c":
        assert loops_in(loops, "indirect")[0]["strides"]["indirect"] >= 1
        assert loops_in(loops, "reduction")[0]["needs"] == "-ffast-math"
        assert loops_in(loops, "recurrence")[0]["needs"] == "a dependency broken"


def test_stripped_code(headroom, build):
    loops = counted_loops(headroom, build("gcc -O2 -s shapes.c"))
    switch = row(loops, paths=7, iterations_per_entry=64)
    assert switch["function"].startswith("program+0x") and switch["file"] is None
    assert row(loops, level="innermost", entries=35)["iterations_per_entry"] == 64


@pytest.mark.parametrize("command", ["gcc -O2 -s shapes.c", "clang -O3 -g shapes.c"])
@retrying
def test_sampled_loops_need_no_binary(headroom, build, tmp_path, command):
    program = shutil.copy(build(command), tmp_path / "gone")
    profile = headroom.profile(program, env={"ROUNDS": 150000})
    program.unlink()
    report = headroom.report(profile, "--view", "loops")
    with timing():
        assert row(report["loops"], paths=7)["cycles_per_iteration"] > 1
        assert report["loops"][0]["level"] == "innermost"
        assert report["loop_metrics"]["user_code_analysed"] > 0.98
        assert report["loop_metrics"]["time_in_loops"] > 0.7


def test_coverage_of_loops(headroom, build):
    def check():
        report = headroom.measure(build("gcc -O2 -g -DITERATIONS=15000000 -DROUNDS=3 hot.c"))
        with timing():
            for name, coverage in ("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1):
                assert row(report["loops"], function=name)["coverage"] == approx(coverage, abs=0.06)
            assert report["loop_metrics"]["time_in_innermost_loops"] > 0.97

    retried(check)
