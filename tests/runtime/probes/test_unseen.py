"""Threads and calls that pass Headroom by leave no efficiency, and the report says why."""

import pytest

from support.harness import PASSIVE, retrying, row, timing
from support.tables import table

SHARED = "-shared -fPIC unseen_solver.c"
WORLD = {"openmpi": "-DWORLD=0", "mpich": "-DWORLD=0x44000000"}


def assert_unseen(headroom, profile, topic):
    report = headroom.report(profile)
    with timing():
        assert topic in [note["topic"] for note in table(profile, "notes")]
        assert report["efficiency"]["parallel"] is None
    assert "healthy" not in [finding["kind"] for finding in report["findings"]]
    return report


@pytest.mark.parametrize("scenario, topic", [
    ("busy-clone", "unseen_threads"), ("sleeping-clone", "unseen_threads"),
    ("timer-thread", "unseen_threads"), ("handler", "unseen_work")])
@retrying
def test_work_outside_the_wrappers(headroom, build, scenario, topic):
    profile = headroom.profile(build("gcc -O2 -g -pthread unseen_threads.c"), scenario)
    assert_unseen(headroom, profile, topic)


def test_an_unseen_thread_that_sleeps_beside_a_busy_one_is_only_mentioned(headroom, build):
    profile = headroom.profile(build("gcc -O2 -g -pthread unseen_threads.c"), "watchdog")
    assert [note["topic"] for note in table(profile, "notes")] == ["unseen_threads"]
    assert headroom.report(profile)["efficiency"]["parallel"] > 0.9


@pytest.mark.parametrize("how, topic", [("deep", "unseen_work"), ("apart", "unseen_threads")])
@retrying
def test_openmp_in_a_library_that_binds_for_itself(headroom, build, how, topic):
    solver = build(f"gcc -O2 -fopenmp {SHARED}", "solver.so")
    profile = headroom.profile(build("gcc -O2 -fopenmp unseen_host.c"), how, solver.name,
                               env={**PASSIVE, "LD_LIBRARY_PATH": solver.parent})
    assert_unseen(headroom, profile, topic)


def test_regions_of_a_deeply_bound_library_are_measured(headroom, build):
    solver = build(f"gcc -O2 -fopenmp {SHARED}", "solver.so")
    report = headroom.measure(build("gcc -O2 -fopenmp unseen_host.c"), "deep", solver, env=PASSIVE)
    assert row(report["regions"], module="solver.so")["threads"] == 2
    assert report["efficiency"]["parallel"] is not None


def barriers(report):
    return sum(call["calls"] for call in report["mpi"] if call["function"] == "MPI_Barrier")


@pytest.mark.parametrize("flags", ["", "-fno-plt -Wl,-z,now,-z,relro"])
def test_mpi_calls_of_a_deeply_bound_library_are_counted(mpi, flags):
    solver = mpi.build("mpicc", f"{WORLD[mpi.name]} {flags} {SHARED}")
    host = mpi.build("mpicc", "-DWITH_MPI unseen_host.c")
    profile = mpi.run(2, host, "deep", solver, env={"MPIR_CVAR_ASYNC_PROGRESS": 1})
    assert [note for note in table(profile, "notes") if note["topic"].startswith("un")] == []
    assert barriers(mpi.report(profile)) == 2


def test_a_deeply_bound_library_keeps_an_mpi_of_its_own(mpi, build):
    stubs = build(f"gcc -DSTUBS {SHARED}", "stubs.so")
    solver = build(f"gcc -DCALLS_STUBS {SHARED} {stubs}", "solver.so")
    profile = mpi.run(1, mpi.build("mpicc", "-DWITH_MPI unseen_host.c"), "deep", solver)
    assert barriers(mpi.report(profile)) == 0


@retrying
def test_a_deeply_bound_library_that_only_the_callers_path_finds(mpi):
    solver = mpi.build("mpicc", f"{WORLD[mpi.name]} {SHARED}")
    host = mpi.build("mpicc", f"-DWITH_MPI unseen_host.c -Wl,-rpath,{solver.parent}")
    profile = mpi.run(2, host, "deep", solver.name, env={"OMPI_MCA_mpi_yield_when_idle": 0})
    report = assert_unseen(mpi, profile, "unseen_mpi")
    assert set(report["efficiency"].values()) == {None}
    assert "RTLD_DEEPBIND" in mpi("report", "--view", "mpi", profile).stdout


@retrying
def test_mpi_in_a_namespace_of_its_own(headroom, build):
    solver = build(f"gcc -O2 -DOWN_MPI {SHARED}", "solver.so")
    profile = headroom.profile(build("gcc -O2 unseen_host.c"), "apart", solver)
    assert_unseen(headroom, profile, "unseen_mpi")


@pytest.mark.parametrize("env, is_unseen", [({"PMI_RANK": 0}, True), ({}, False)])
def test_a_static_mpi_matters_under_a_launcher(headroom, build, env, is_unseen):
    solver = build(f"gcc -O2 -s -DSTATIC_MPI {SHARED}", "solver.so")
    report = headroom.measure(build("gcc -O2 unseen_host.c"), "plain", solver, env=env)
    assert (report["efficiency"]["parallel"] is None) == is_unseen
