"""The lock-free code of omp/, with many teams at once and snapshots taken meanwhile.

ThreadSanitizer cannot see how libgomp orders threads, so tiny_gomp.c stands in for it."""

import collections

import pytest

from support.awkward import named_tree, preloaded
from support.harness import TESTS, call
from support.tables import state_sums, table

STARTS_IN_A_ROUND = {"tasks": 1, "changing": 30, "barriers": 1, "outer": 1, "inner": 5}
# Snapshots are taken after one second and after two.
MILLISECONDS = 2300
# The sanitizer would call our sigaltstack, which it instruments, before it is ready itself.
TSAN = ("halt_on_error=1:report_thread_leaks=0:use_sigaltstack=0:"
        f"suppressions='{TESTS}/omp/tsan-suppressions.txt'")


def race(tree, build, function, milliseconds, runtimes, sanitized=True, status=0):
    """Two primary threads on one runtime that the program links, or on each of two private ones."""
    gcc = "gcc -O1 -g -fPIC -pthread" + " -fsanitize=thread" * sanitized
    regions = build(f"{gcc} -fopenmp -c omp_races.c", "omp_races.o")
    copies = [build(f"{gcc} -D_GNU_SOURCE -shared tiny_gomp.c", f"libgomp-{copy}.so")
              for copy in {"linked": "a", "private": "ab"}[runtimes]]
    libraries = [build(f"{gcc} -shared {regions} {copy}", "libraces.so") for copy in copies]
    linked = f"-Wl,--no-as-needed {copies[0]}" if runtimes == "linked" else ""
    host = build(f"{gcc} omp_races_host.c {linked}")
    script = f'LD_PRELOAD="{tree.library}" HEADROOM_RUN=$$ exec "$@"'
    return call(["sh", "-c", script, "sh", host, function, milliseconds, *libraries * 2],
                cwd=tree.folder, status=status,
                env={"HEADROOM_OUTPUT": "a.h5", "HEADROOM_COUNTERS": "none", "TSAN_OPTIONS": TSAN})


@pytest.mark.parametrize("runtimes, sanitized", [
    ("linked", True), ("private", True), ("private", False)])
def test_many_teams_at_once(headroom, build, runtimes, sanitized):
    tree = named_tree("TEST_PREFIX_TSAN", headroom.folder) if sanitized else headroom
    rounds = int(race(tree, build, "one_round", MILLISECONDS, runtimes, sanitized).stdout)
    profile = headroom.folder / "a.h5"
    starts = collections.Counter()
    for region in headroom.report(profile)["regions"]:
        starts[region["caller"]] += region["starts"]
    assert starts == {name: each * rounds for name, each in STARTS_IN_A_ROUND.items()}
    window_s = table(profile, "ranks")[0]["window_s"]
    for thread in table(profile, "threads"):
        assert sum(state_sums([thread]).values()) == pytest.approx(window_s, rel=1e-9)


def test_neither_the_stand_in_nor_headroom_hides_a_race(tmp_path, build):
    tree = named_tree("TEST_PREFIX_TSAN", tmp_path)
    errors = race(tree, build, "planted_race", 0, "linked", status=66).stderr
    assert "SUMMARY: ThreadSanitizer: data race" in errors and "in planted_race" in errors


def test_a_first_region_beside_a_callback_of_the_loaders(headroom, build):
    program = build("gcc -O2 -g -D_GNU_SOURCE -fopenmp -Wl,-z,now loader_locks.c team_barrier.c")
    assert preloaded(headroom, program, "start", timeout=20).stdout == "done\n"
    assert [region["starts"] for region in headroom.report("a.h5")["regions"]] == [1, 1]
