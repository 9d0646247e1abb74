"""Every sample has its full path, and no stack can make the unwinder harm the program."""

import pytest

from support.harness import PASSIVE, retrying, timing
from support.raw_paths import seconds_by_path
from support.tables import table

OPTIMISED = "-O2 -fomit-frame-pointer -fno-builtin -Wl,-z,lazy"
# A tenth of a second is spent under each of these, with other frames between them.
HARD_PATHS = [("main", "signal_frame", "handler", "leaf", "burn"),
              ("main", "plt_stub"),
              ("main", "vdso"),
              ("main", "realigned", "leaf", "burn"),
              ("main", "callback", "compare", "leaf", "burn"),
              ("main", "without_tables", "kernel"),
              ("main", "generated", "leaf", "burn"),
              ("main", "deep", "descend", "leaf", "burn"),
              ("main", "tangled", "ping", "leaf", "burn"),
              ("main", "ends_in_a_call", "never_returns", "leaf", "burn"),
              ("fibre", "leaf", "burn"),
              ("thread", "leaf", "burn"),
              ("main", "unloaded", "work", "first"),
              ("main", "unloaded", "work", "second")]


def seconds_through(paths, *names):
    def passes(path):
        frames = iter(path)
        return all(name in frames for name in names)
    return sum(seconds for path, seconds in paths.items() if passes(path))


def plugin(build, name, flags="-O2"):
    return build(f"gcc {flags} -shared -fPIC -DNAME={name} plugin.c", f"lib{name}.so")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@retrying
def test_paths_go_through_every_kind_of_frame(headroom, build, compiler):
    # The libraries' frames differ, so a rule that outlived the first would mislead in the second.
    profile = headroom.profile(build(f"{compiler} {OPTIMISED} unwinding.c"),
                               plugin(build, "first"), plugin(build, "second", "-O0"))
    paths = seconds_by_path(profile)
    assert max(map(len, paths)) < 300
    assert seconds_through(paths, "main", "fibre") == seconds_through(paths, "main", "thread") == 0
    with timing():
        assert seconds_through(paths, "[cut]") < 0.01
        found = {names: seconds_through(paths, *names) for names in HARD_PATHS}
        assert found == pytest.approx(dict.fromkeys(HARD_PATHS, 0.1), abs=0.03)
        assert seconds_through(seconds_by_path(profile, blocked=True), "main", "sleeps") > 0.03


def test_a_stripped_program_has_complete_paths(headroom, build):
    paths = seconds_by_path(headroom.profile(build(f"gcc -s {OPTIMISED} unwinding.c")))
    assert sum(paths.values()) > 1
    assert seconds_through(paths, "[cut]") < 0.03


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@retrying
def test_nested_workers_continue_both_forks(headroom, build, compiler):
    program = build(f"{compiler} -O2 -fopenmp nested_regions.c")
    paths = seconds_by_path(headroom.profile(program, env=PASSIVE))
    with timing():
        assert seconds_through(paths, "main", "outer", "inner", "burn") == pytest.approx(0.4, 0.15)
        assert seconds_through(paths, "main", "inner", "burn") == pytest.approx(0.6, 0.15)


@pytest.mark.parametrize("seed", [1, 2])
def test_garbage_stacks_harm_nothing_and_show_as_cut(headroom, build, seed):
    profile = headroom.new_name()
    result = headroom("run", "-o", profile, "--", build("gcc -O2 garbage_stacks.c"), seed,
                      plugin(build, "first"))
    assert result.stdout == "survived\n"
    paths = seconds_by_path(profile)
    sampled_s = sum(row["cpu_s"] for row in table(profile, "samples"))
    assert sum(paths.values()) == pytest.approx(sampled_s) and sampled_s > 0.9
    assert seconds_through(paths, "[cut]") > 0.1
