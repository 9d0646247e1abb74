"""Footprints, rates and trip counts from registers, against what programs know of themselves."""

import pytest
from pytest import approx

from support.harness import call, retrying, timing

LONG = ["forward", "backward", "swapped", "stencil"]
SHORT = ["brief", "columns", "many", "gather", "part_of_rows", "elements", "triangle"]


def measured(headroom, *command, ranks=0, threads=1):
    """For each kernel: its hottest loop, and its true footprint, rate and trip count."""
    output = headroom.new_name()
    printed = call([*headroom.launcher(output, ranks), *command], cwd=headroom.folder,
                   env={"OMP_NUM_THREADS": threads}).stdout
    loops = headroom.report(output, "--view", "loops")["loops"]
    return {name: (next(loop for loop in loops if name in loop["function"]), *map(float, truth))
            for name, *truth in map(str.split, printed.splitlines())}


@pytest.mark.parametrize("compiler, kernels", [
    ("gcc -O1", [*LONG, "strided", *SHORT]),
    ("clang -O3", ["stencil", "strided", "columns", "many"])])
@retrying
def test_kernels(headroom, build, compiler, kernels):
    results = measured(headroom, build(f"{compiler} -g sweeps.c"), 0.35, *kernels)
    with timing():
        for name, (loop, footprint, rate, trips) in results.items():
            assert loop["footprint_bytes"] == approx(footprint, rel=0.15), name
            if compiler == "gcc -O1":  # Which unrolls nothing.
                assert loop["trip_count"] == approx(trips, rel=0.15), name
            if compiler == "gcc -O1" and name in LONG:
                assert loop["rate_is_measured"] or name == "stencil", name
                assert loop["bytes_per_s"] == approx(rate, rel=0.2), name
        assert "brief" not in results or not results["brief"][0]["rate_is_measured"]


@retrying
def test_a_loop_on_small_and_large_arrays_gets_no_level(headroom, build):
    loop, *_ = measured(headroom, build("gcc -O1 -g sweeps.c"), 0.35, "mixed")["mixed"]
    with timing():
        assert loop["footprint_bytes"] is None and loop["data_in"] is None
        assert "arrays of many sizes" in loop["no_data_because"]


@retrying
def test_fortran_arrays_that_swap(headroom, build):
    loop, footprint, rate, trips = measured(headroom, build("gfortran -O1 -g sweeps.f90"))["relax"]
    with timing():
        assert loop["footprint_bytes"] == approx(footprint, rel=0.1)
        assert loop["bytes_per_s"] == approx(rate, rel=0.2)
        assert loop["trip_count"] == approx(trips, rel=0.05)


@retrying
def test_threads_share_a_footprint(headroom, build):
    program = build("gcc -O2 -g -fopenmp sweeps.c")
    results = measured(headroom, program, 0.4, "threaded", "uneven", "chunks", threads=2)
    with timing():
        for name, share in ("threaded", 0.5), ("uneven", 0.75):
            loop, footprint, _, _ = results[name]
            assert loop["footprint_bytes"] == approx(footprint, rel=0.15), name
            assert loop["thread_footprint_bytes"] == approx(footprint * share, rel=0.15), name
        loop, _, rate, trips = results["chunks"]
        assert loop["trip_count"] == approx(trips, rel=0.15)
        assert loop["bytes_per_s"] is None or loop["bytes_per_s"] < 0.75 * rate, "half is its own"
