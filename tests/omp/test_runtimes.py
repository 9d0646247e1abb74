"""Each call finds its OpenMP runtime, without the loader's lock, and a paused one is noticed."""

from pathlib import Path

import pytest

from support.awkward import preloaded
from support.harness import PASSIVE, call
from support.tables import table

SHARED = "-O2 -g -fopenmp -shared -fPIC"
HIDES_WAITS = 2


def starts(headroom, profile="a.h5"):
    return sum(region["starts"] for region in headroom.report(profile)["regions"])


@pytest.mark.parametrize("host_flags", ["", "-Wl,--no-as-needed -fopenmp"])
@pytest.mark.parametrize("step", ["now", "lazy", "global"])
def test_a_constructor_joins_a_thread_that_runs_a_region(headroom, build, host_flags, step):
    library = build(f"gcc {SHARED} -DIN_A_THREAD constructor_team.c", "library.so")
    host = build(f"gcc {host_flags} loader_steps.c")
    assert preloaded(headroom, host, step, library, timeout=20).stdout == "36\n"
    assert starts(headroom) == 1


@pytest.mark.parametrize("first, second", [("clang", "gcc"), ("gcc", "clang")])
def test_constructors_with_two_runtimes(headroom, build, first, second):
    steps = [word for compiler in (first, second)
             for word in ("now", build(f"{compiler} {SHARED} constructor_team.c", "library.so"))]
    assert preloaded(headroom, build("gcc loader_steps.c"), *steps, timeout=20).stdout == "36\n" * 2
    assert starts(headroom) == 2


@pytest.mark.parametrize("steps", [
    "now first pending first",
    "now first global second sum first sum second",
    "now first sum first global second sum second sum first",
    "global second lazy first sum first",
    "lazy first global second sum first",
    "now second lazy first sum first sum second",
    "now first sum first close first now second sum second now first sum first"])
def test_a_region_goes_to_the_copy_that_its_body_calls(headroom, build, steps):
    """Two libraries have a libgomp each. A wrong choice gives another sum than 5."""
    library = build(f"gcc {SHARED} -Wl,-z,lazy team_sum.c", "libsum.so")
    libgomp = Path(call(["gcc", "-print-file-name=libgomp.so.1"]).stdout.strip())
    (headroom.folder / "first").write_bytes(library.read_bytes())
    for source, copy in ((libgomp, "libgomq.so.1"), (library, "second")):
        (headroom.folder / copy).write_bytes(
            source.read_bytes().replace(b"libgomp.so", b"libgomq.so"))
    sums = steps.count("sum") + steps.count("pending")
    result = preloaded(headroom, build("gcc loader_steps.c"), *steps.split(),
                       env={"LD_LIBRARY_PATH": headroom.folder})
    assert result.stdout == "5\n" * sums
    assert starts(headroom) == sums


@pytest.mark.parametrize("compiler, words, measured", [
    ("clang", "hard again", False), ("clang", "hard", True), ("clang", "soft again", True),
    ("gcc", "hard again", True)])
def test_regions_after_a_pause_are_measured_or_said_to_be_missing(headroom, build, compiler, words,
                                                                  measured):
    program = build(f"{compiler} -O2 -g -fopenmp paused_runtime.c")
    profile = headroom.profile(program, *words.split(), env=PASSIVE)
    notes = [(note["effect"], "hard pause" in note["text"]) for note in table(profile, "notes")]
    assert notes == ([] if measured else [(HIDES_WAITS, True)])
    assert (headroom.report(profile)["efficiency"]["parallel"] is not None) == measured
    if measured:
        assert starts(headroom, profile) == len(words.split())
