"""The loader's locks, weak references, and programs that are built with a sanitizer."""

import pytest

from support.awkward import COUNTING, GENTLE, marked, preloaded
from support.harness import row
from support.jobs import names

FLAGS = "-O2 -g -D_GNU_SOURCE -fopenmp -Wl,-z,now"
COMPILERS = ["gcc", "clang"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_calls_from_a_callback_of_the_loaders(headroom, build, compiler):
    program = build(f"{compiler} {FLAGS} loader_locks.c team_barrier.c")
    assert preloaded(headroom, program, "callback", timeout=20).stdout == "done\n"
    assert len(headroom.report("a.h5")["regions"]) == 1


def test_mpi_calls_from_a_callback_of_the_loaders(mpi):
    program = mpi.build("mpicc", f"{FLAGS} -DWITH_MPI loader_locks.c team_barrier.c")
    profile = mpi.run(2, program, "callback", env=GENTLE)
    assert row(mpi.report(profile)["mpi"], function="MPI_Barrier")["calls"] == 2


@pytest.mark.parametrize("scenario", ["exit", "children"])
def test_exit_and_fork_beside_the_loaders_lock(headroom, build, scenario):
    program = build(f"gcc {FLAGS} loader_locks.c team_barrier.c")
    assert marked(headroom, program, scenario).stdout == "done\n"
    assert headroom.report("a.h5")["run"]["complete"]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("host_flags", ["", "-Wl,--no-as-needed -fopenmp"])
def test_a_constructor_may_wait_for_its_threads(headroom, build, compiler, host_flags):
    shared = f"{compiler} {FLAGS} -shared -fPIC"
    barrier = build(f"{shared} team_barrier.c", "libbarrier.so")
    library = build(f"{shared} -DAS_LIBRARY loader_locks.c {barrier}", "library.so")
    host = build(f"{compiler} {host_flags} load_library.c")
    assert preloaded(headroom, host, library, timeout=20).stdout == "done\n"
    assert len(headroom.report("a.h5")["regions"]) == 1


@pytest.mark.parametrize("compiler, expected", [
    ("gcc", "mpi 0 0, openmp 0"), ("gcc -Wl,-z,norelro", "mpi 0 0, openmp 0"),
    ("clang -fPIC -no-pie", "mpi 0 0, openmp 0"),
    ("gcc -Wl,--no-as-needed -fopenmp", "mpi 0 0, openmp 1"),
    ("mpicc.openmpi -Wl,--no-as-needed", "mpi 1 1, openmp 0")])
def test_a_weak_reference_finds_only_what_the_program_has(headroom, build, compiler, expected):
    result = preloaded(headroom, build(f"{compiler} -O2 weak_references.c"))
    assert result.stdout.startswith(expected)
    assert result.stdout.endswith("headroom 1\n")


@pytest.mark.parametrize("compiler, sanitizer", [
    ("gcc", "address"), ("gcc", "thread"), ("gcc", "leak"), ("clang", "address"),
    ("clang", "undefined")])
def test_a_program_with_a_sanitizer_is_profiled(headroom, build, compiler, sanitizer):
    program = build(f"{compiler} -O1 -g -pthread -fsanitize={sanitizer} locked_sum.c")
    result = marked(headroom, program, env=COUNTING)
    assert result.stdout == "200\n" and "Sanitizer" not in result.stderr
    assert headroom.report("a.h5")["run"]["complete"]


@pytest.mark.parametrize("sanitizer", ["Thread", "Memory"])
def test_a_sanitizer_that_cannot_bear_us_gets_one_line(headroom, build, sanitizer):
    program = build(f"clang -O1 -g -pthread -fsanitize={sanitizer.lower()} locked_sum.c")
    result = preloaded(headroom, program)
    assert (result.stdout, result.stderr) == ("200\n", "")
    result = marked(headroom, program)
    assert result.stdout == "200\n" and result.stderr.count(f"{sanitizer}Sanitizer") == 1
    assert names(headroom.folder) == []
    explained = headroom("run", "-o", "a.h5", program).stderr
    assert "could not be measured" in explained and "only a shell" not in explained
