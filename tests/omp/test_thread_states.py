"""Each thread's time goes to the right state, on libgomp and on libomp."""

import shutil

import pytest

from support.harness import PASSIVE, call, retried, row, timing
from support.synthetic import STATES
from support.tables import state_sums, table

UNIT_S = 0.1
ENVIRONMENT = {**PASSIVE, "OMP_CANCELLATION": "true"}

# Threads, then the states in units, summed over the threads. The others are zero.
EXPECTED = {
    "last-barrier": (2, {"useful": 5, "omp_imbalance": 1, "idle": 2}),
    "nested": (4, {"useful": 6, "omp_imbalance": 2}),
    "changing-teams": (4, {"useful": 10, "idle": 6}),
    "deep": (2, {"useful": 2}),
    "dynamic-loop": (2, {"useful": 3, "omp_imbalance": 1}),
    "inner-loop": (2, {"useful": 3, "omp_imbalance": 1}),
    "ordered-loop": (2, {"useful": 4, "lock": 3, "omp_imbalance": 1}),
    "sections": (2, {"useful": 3, "omp_imbalance": 1}),
    "single": (2, {"useful": 2, "omp_imbalance": 2}),
    "tasks": (2, {"useful": 3, "omp_imbalance": 1}),
    "task-wait": (2, {"useful": 3, "omp_imbalance": 1}),
    "wait-for-one-task": (2, {"useful": 3, "omp_imbalance": 3}),
    "undeferred-task": (2, {"useful": 3, "omp_imbalance": 3}),
    "task-chain": (2, {"useful": 3, "omp_imbalance": 3}),
    "task-diamond": (2, {"useful": 4, "omp_imbalance": 2}),
    "task-loop": (2, {"useful": 4}),
    "task-reduction": (2, {"useful": 2}),
    "cancelled": (2, {"useful": 2, "omp_imbalance": 2}),
    "locks": (2, {"useful": 2, "lock": 1, "omp_imbalance": 1}),
    "failed-test": (2, {"useful": 2}),
}


def assert_states(rows, units, margin=0.4):
    found = {state: seconds / UNIT_S for state, seconds in state_sums(rows).items()}
    expected = {state: units.get(state, 0) for state in STATES}
    with timing():
        assert all(abs(found[state] - expected[state]) < margin for state in STATES), str(found)


def threads_of(profile):
    """The threads, each of whose states must sum to its rank's window."""
    threads = table(profile, "threads")
    for thread in threads:
        window_s = row(table(profile, "ranks"), rank=thread["rank"])["window_s"]
        assert sum(state_sums([thread]).values()) == pytest.approx(window_s, rel=1e-9)
    return threads


def play(headroom, program, *scenarios, env=None):
    return headroom.profile(program, *scenarios, threads=2, env={**ENVIRONMENT, **(env or {})})


@pytest.fixture(params=["gcc", "clang"])
def states(request, build):
    return build(f"{request.param} -O2 -g -fopenmp omp_states.c")


@pytest.mark.parametrize("scenario", EXPECTED)
def test_construct(headroom, states, scenario):
    count, units = EXPECTED[scenario]

    def check():
        profile = play(headroom, states, scenario)
        threads = threads_of(profile)
        assert len(threads) == count and all(thread["team_member"] for thread in threads)
        assert table(profile, "notes") == []
        assert_states(threads, units, margin=0.2 * count)
    retried(check)


@pytest.mark.alone
def test_many_short_barriers_are_overhead_and_the_long_ones_imbalance(headroom, states):
    def check():
        profile = play(headroom, states, "many-barriers")
        primary, worker = threads_of(profile)
        assert row(table(profile, "regions"), thread=0)["starts"] == 100
        with timing():
            assert primary["omp_imbalance_s"] > 0.4 and worker["useful_s"] > 0.4
            # Both threads are charged the shortest wait of each of 10,100 barriers.
            assert primary["omp_overhead_s"] > 10100 * 50e-9
            assert worker["omp_overhead_s"] == pytest.approx(primary["omp_overhead_s"], abs=0.02)
    retried(check)


def test_each_region_has_its_own_states(headroom, states):
    def check():
        regions = table(play(headroom, states, "last-barrier", "locks", "locks"), "regions")
        uneven, locking = [r for r in regions if r["thread"] == 0][-2:]
        assert locking["starts"] == 2 and uneven["lock_s"] == 0
        with timing():
            assert locking["wall_s"] == pytest.approx(0.4, abs=0.04)
        assert_states([r for r in regions if r["offset"] == locking["offset"]],
                      {"useful": 4, "lock": 2, "omp_imbalance": 2})
        assert_states([r for r in regions if r["offset"] != locking["offset"]],
                      {"useful": 3, "omp_imbalance": 1})
    retried(check)


def test_teams_on_the_host(headroom, states):
    retried(lambda: assert_states(threads_of(play(headroom, states, "host-teams")), {"useful": 2}))


def test_gcc_code_on_libomp_counts_once(headroom, build):
    libomp = call(["clang", "-print-file-name=libomp.so.5"]).stdout.strip()
    program = build("gcc -O2 -g -fopenmp omp_states.c")

    def check():
        output = headroom.new_name()
        call([program, "last-barrier", "tasks", "locks"],
             env={**PASSIVE, "OMP_NUM_THREADS": 2, "HEADROOM_OUTPUT": output,
                  "LD_PRELOAD": f"{headroom.library}:{libomp}"})
        regions = [r for r in table(output, "regions") if r["thread"] == 0]
        assert sorted(r["starts"] for r in regions) == [1, 1, 2]
        own = row(table(output, "modules"), is_program=1)["module"]
        assert all(r["module"] == own for r in regions)
        assert_states(threads_of(output), {"useful": 10, "omp_imbalance": 3, "lock": 1, "idle": 2})
    retried(check)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_regions_before_mpi_init_are_outside_the_window(headroom, build, compiler):
    program = build(f"env OMPI_CC={compiler} mpicc.openmpi -O2 -g -fopenmp early_region.c")

    def check():
        profile = headroom.profile(program, ranks=2, env=PASSIVE)
        assert row(table(profile, "regions"), rank=0, thread=0)["starts"] == 1
        assert not list(headroom.folder.glob("*.spool-*"))
        assert_states([t for t in threads_of(profile) if t["team_member"]], {"useful": 4})
        assert_states(table(profile, "regions"), {"useful": 4})
    retried(check)


def test_gfortran(headroom, build):
    program = build("gfortran -O2 -g -fopenmp omp_states.f90")
    retried(lambda: assert_states(threads_of(play(headroom, program)),
                                  {"useful": 8, "omp_imbalance": 3, "lock": 2, "idle": 1}))


def test_private_copies_of_libgomp_each_get_their_own_calls(headroom, build, tmp_path):
    """Python's packages bring copies under other names."""
    library = build("gcc -O2 -fopenmp -shared -fPIC team_sum.c", "libsum.so")
    libgomp = call(["gcc", "-print-file-name=libgomp.so.1"]).stdout.strip()
    shutil.copy(library, tmp_path / "first.so")
    for source, copy in ((libgomp, "libgomq.so.1"), (library, "second.so")):
        with open(source, "rb") as original:
            (tmp_path / copy).write_bytes(original.read().replace(b"libgomp.so", b"libgomq.so"))
    script = ("import ctypes\n"
              "for name in ('first', 'second'):\n"
              "    assert ctypes.CDLL(f'./{name}.so').team_sum() == 5")

    def check():
        profile = play(headroom, "/usr/bin/python3", "-c", script,
                       env={"LD_LIBRARY_PATH": tmp_path})
        assert_states(table(profile, "regions"), {"useful": 6, "omp_imbalance": 2})
    retried(check)


def test_a_private_libomp_beside_a_linked_libgomp_works_as_it_does_alone(headroom, build):
    library = build("clang -O2 -fopenmp -shared -fPIC team_sum.c", "libsum.so")
    command = ["/usr/bin/python3", "-c",
               f"import ctypes; print(ctypes.CDLL('{library}').team_sum())"]
    alone, preloaded = (
        call(command, cwd=headroom.folder, env={"LD_PRELOAD": f"{first} libgomp.so.1"}).stdout
        for first in ("", headroom.library))
    assert preloaded == alone != ""


def test_a_static_libgomp_is_not_measured(headroom, build):
    program = build("gcc -O2 -s -fopenmp parallel.c -l:libgomp.a")
    result = headroom("run", "-o", "a.h5", program, "thread-skew", "0.4,0.2",
                      env={"OMP_NUM_THREADS": 2})
    assert "efficiency not measured" in result.stderr
    report = headroom.report("a.h5")
    assert report["efficiency"]["omp"] is None and report["efficiency"]["parallel"] is None
    assert [(t["useful_s"], t["omp_imbalance_s"]) for t in report["threads"]] == [(None, None)] * 2


@pytest.mark.parametrize("kind", ["mutex", "condition", "barrier", "writer", "reader", "semaphore",
                                  "timed-semaphore", "own-clock"])
def test_pthread_waits_are_locks_and_slots_are_reused(headroom, build, kind):
    program = build("gcc -O2 -g -pthread -D_GNU_SOURCE pthread_states.c")

    def check():
        profile = headroom.profile(program, kind)
        main, *workers = threads_of(profile)
        assert [worker["lives"] for worker in workers] == [2, 2]
        report = headroom.report(profile)
        assert_states([main], {"lock": 4})
        assert_states(workers, {"useful": 4, "lock": 2, "idle": 2})
        with timing():
            # The main thread is left out for its small share of useful time.
            assert report["run"]["threads"] == 2
            assert report["efficiency"]["parallel"] == pytest.approx(0.5, abs=0.05)
    retried(check)
