"""Threads and regions are measured however they begin, and so is work done during a wait."""

import re

import pytest

from support.harness import PASSIVE, call, retrying, row, timing
from support.tables import state_sums, table

ENVIRONMENT = {**PASSIVE, "KMP_TEAMS_THREAD_LIMIT": 4}

# Of libgomp 16's entry points, these neither wait for the team nor hand work to other threads.
NOT_WRAPPED = re.compile(r"""GOMP_(
    PLUGIN_.* | (add_|is_)?alloc | free | error | warning | interop | offload_.* | cancel.*
    | (atomic|critical|critical_name|ordered)_end | doacross_(ull_)?post | .*_nowait
    | target | target_(?!ext$).* | task_reduction_remap | taskgroup_(start|reduction_.*)
    | taskyield | teams.* )""", re.X)


def run(headroom, build, compiler, scenario):
    program = build(f"{compiler} -O2 -g -fopenmp thread_kinds.c")
    profile = headroom.profile(program, scenario, threads=2, env=ENVIRONMENT)
    assert table(profile, "notes") == []
    return state_sums(table(profile, "threads")), headroom.report(profile)


def near(seconds):
    return pytest.approx(seconds, abs=0.05)


@retrying
def test_c11_threads_and_their_waits(headroom, build):
    states, report = run(headroom, build, "gcc", "c11")
    assert [thread["role"] for thread in report["threads"]] == ["main", "program", "program"]
    assert report["system"]["futex_s"] in (0, None)
    with timing():
        assert (states["useful"], states["lock"]) == (near(0.2), near(0.4))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@retrying
def test_regions_of_old_compilers(headroom, build, compiler):
    states, report = run(headroom, build, compiler, "split-regions")
    assert sum(region["starts"] for region in report["regions"]) == 5
    with timing():
        assert (states["useful"], states["omp_imbalance"]) == (near(0.5), near(0.2))


def test_every_entry_point_of_libgomp_is_wrapped_or_needs_no_wrapper(headroom):
    def entry_points(library):
        return set(re.findall(r" T (GOMP_\w+)", call(["nm", "-D", library]).stdout))

    libgomp = entry_points(call(["gcc", "-print-file-name=libgomp.so.1"]).stdout.strip())
    assert len(libgomp) > 100
    assert [name for name in libgomp - entry_points(headroom.library)
            if not NOT_WRAPPED.fullmatch(name)] == []


@pytest.mark.alone
@retrying
def test_the_sleeping_helpers_of_libomp_do_not_count(headroom, build):
    _, report = run(headroom, build, "clang", "brief-target-task")
    assert sum(thread["role"] == "helper" for thread in report["threads"]) == 8
    assert len(report["regions"]) == 1
    with timing():
        assert report["run"]["threads"] == 2 and report["efficiency"]["parallel"] > 0.85


@pytest.mark.parametrize("compiler, threads", [("gcc", 2), ("clang", 3)])
@retrying
def test_a_target_task_on_the_host_is_work(headroom, build, compiler, threads):
    states, report = run(headroom, build, compiler, "long-target-task")
    with timing():
        assert states["useful"] == near(0.2) and report["run"]["threads"] == threads


@retrying
def test_a_league_has_the_programs_regions(headroom, build):
    states, report = run(headroom, build, "clang", "league")
    assert [region["module"] for region in report["regions"]] == ["program"] * 2
    assert all(region["share"] <= 1 for region in report["regions"])
    with timing():
        assert states["useful"] == near(0.8)
        assert all(min(region["share"], region["efficiency"]) > 0.8 for region in report["regions"])
        assert row(report["regions"], starts=2)["mean_s"] == near(0.2)


@pytest.mark.parametrize("compiler, scenario", [
    ("gcc", "region-in-turns"), ("clang", "region-at-once"), ("gcc", "recursive-region")])
@retrying
def test_a_regions_time_is_that_for_which_it_is_open(headroom, build, compiler, scenario):
    region, = run(headroom, build, compiler, scenario)[1]["regions"]
    with timing():
        assert region["share"] == pytest.approx(2 / 3, abs=0.15)


@retrying
def test_the_destructors_of_a_threads_keys_are_its_work(headroom, build):
    states, _ = run(headroom, build, "gcc", "key-destructor")
    with timing():
        assert states["useful"] == near(0.2)


@retrying
def test_waiting_for_a_spin_lock_is_no_work(headroom, build):
    states, _ = run(headroom, build, "gcc", "spin-lock")
    with timing():
        assert (states["useful"], states["lock"]) == (near(0.2), near(0.1))


@retrying
def test_a_league_without_regions(headroom, build):
    states, report = run(headroom, build, "clang", "league-without-regions")
    assert report["efficiency"]["parallel"] is not None
    with timing():
        assert states["useful"] == near(0.3) and report["run"]["threads"] == 2


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@retrying
def test_combining_a_reduction_is_work(headroom, build, compiler):
    states, _ = run(headroom, build, compiler, "slow-reduction")
    with timing():
        assert states["useful"] == near(0.3)


@retrying
def test_copying_the_data_of_a_task_is_work(headroom, build):
    profile = headroom.profile(build("g++ -O2 -g -fopenmp task_copies.cpp"), env=PASSIVE)
    with timing():
        assert state_sums(table(profile, "threads"))["useful"] == near(0.2)


@retrying
def test_pools_that_start_inside_an_mpi_call_are_the_programs(mpi):
    program = mpi.build("mpicc", "-fopenmp pool_in_callback.c")
    report = mpi.report(mpi.run(1, program, env={**PASSIVE, "MPIR_CVAR_ASYNC_PROGRESS": 1}))
    roles = [thread["role"] for thread in report["threads"]]
    assert roles[:3] == ["main", "openmp", "program"] and set(roles[3:]) == {"mpi"}
    with timing():
        assert report["run"]["threads"] == 3
        assert report["efficiency"]["omp"] == pytest.approx(2 / 3, abs=0.08)


@retrying
def test_a_region_holds_no_time_from_before_mpi_started(headroom, build):
    profile = headroom.profile(build("mpicc.openmpi -O2 -fopenmp init_in_region.c"), env=PASSIVE)
    states = state_sums(table(profile, "regions"))
    with timing():
        assert (states["useful"], states["omp_imbalance"]) == (near(0.1), near(0.1))


def test_a_program_that_the_loader_starts_keeps_its_names(headroom, build):
    program = build("gcc -O2 -g -fopenmp thread_kinds.c")
    loader = re.search(r"/\S*ld-linux\S*", call(["ldd", program]).stdout)[0]
    profile = headroom.profile(loader, program, "long-target-task", env=PASSIVE)
    assert table(profile, "ranks")[0]["program"] == str(program)
    region, = headroom.report(profile)["regions"]
    assert region["module"] == "program" and "long_target_task" in region["region"]
