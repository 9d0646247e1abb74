"""Sets of runs on which `headroom compare` could easily give the wrong verdict."""

import json

import pytest
from pytest import approx

from support.harness import MPIRUN, row
from support.sets import document, fail, notes, repeats, save, serial, side_of, sweep_of

STEADY = [10, 10.1, 9.9]


def gate(headroom, *arguments, status):
    done = headroom("compare", "--fail-on-regression", "--format=json", *arguments, status=status)
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize("before, after, status, said", [
    ((4, 1), (0, 5), 1, "in 5 of 5 runs, and in 1 of 5 in r0"),
    ((1, 1), (0, 1), 1, "in 1 of 1 run, and in 1 of 2 in r0"),
    ((9, 1), (2, 8), 1, "in 8 of 10 runs"),
    ((4, 1), (3, 2), 0, "Failing in r1 and in r0: app (2 of 5 runs, and 1 of 5)"),
    ((0, 2), (0, 2), 0, "Failing in r1 and in r0: app"),
    ((0, 2), (2, 0), 0, "Running in r1 but never in r0, and so not compared: app")])
def test_failures_count_by_how_often(headroom, tmp_path, before, after, status, said):
    for side, (good, failed) in {"old": before, "new": after}.items():
        side_of(tmp_path / side, STEADY, "/opt/other")
        side_of(tmp_path / side, [1] * good)
        for repeat in range(failed):
            fail(tmp_path / side / f"bad{repeat}.h5", "/opt/app")
    report, complaints = gate(headroom, "old", "new", status=status)
    assert said in complaints and said in notes(report)
    assert report["status"][0]["failures"] == {"r0": before[1], "r1": after[1]}


def test_the_failures_of_two_sweeps_stay_with_their_layouts(headroom, tmp_path):
    sweep_of(tmp_path / "old", {(1, 1): [8, 8], (1, 2): [4, 4, "lost"], (1, 4): [2], (1, 8): ["x"]})
    sweep_of(tmp_path / "new", {(1, 1): [8, 8], (1, 2): [4, 4], (1, 4): ["x"], (1, 8): ["x"]})
    report, said = gate(headroom, "old", "new", status=1)
    assert {r["benchmark"]: list(r["failures"].values()) for r in report["status"]} == {
        "app 1x1": [0, 0], "app 1x2": [1, 0], "app 1x4": [0, 1], "app 1x8": [1, 1]}
    assert said.count("Regression") == 1 and "Regression in r1, app 1x4" in said


def test_the_verdict_names_what_is_missing_and_what_is_added(headroom, tmp_path):
    for side, names in {"old": ["cg", "lu", "mg"], "new": ["cg", "sp"]}.items():
        for name in names:
            side_of(tmp_path / side, STEADY, f"/opt/{name}")
    report, said = gate(headroom, "old", "new", status=0)
    for text in (said, notes(report), headroom("compare", "--view=verdict", "old", "new").stdout):
        assert "Missing from r1, and so not compared: lu, mg." in text
        assert "Only in r1, and so not compared: sp." in text
    assert report["runs"][1]["missing"] == 2 and "Nothing that was compared" in notes(report)
    assert [r["benchmark"] for r in report["status"]] == ["lu", "mg", "sp", "cg"]


@pytest.mark.parametrize("old, new", [
    (("old/fft", "/x/bench"), ("new/lu", "/x/bench")), (("old", "/x/fft.x"), ("new", "/x/lu.x")),
    (("old", "/x/bench_fft"), ("new", "/x/bench_lu")),
    (("old/n100", "/x/bench"), ("new/n200", "/x/bench"))])
def test_suites_of_one_benchmark_each_match_by_name(headroom, tmp_path, old, new):
    repeats(tmp_path / old[0], {"main": 1, "butterfly": 1}, 2, program=old[1])
    repeats(tmp_path / new[0], {"main": 1, "pivot": 9}, 2, program=new[1])
    report, said = gate(headroom, "old", "new", status=2)
    assert "Missing from r1" in said and "give --match" in notes(report)
    assert report["elapsed"] == []
    gate(headroom, "--match", "old", "new", status=1)


def test_match_is_not_suggested_where_it_would_not_help(headroom, tmp_path):
    for name in ("cg", "lu"):
        side_of(tmp_path / "old", STEADY, f"/opt/{name}")
    fail(tmp_path / "new/cg.h5", "/opt/cg")
    assert "--match" not in notes(gate(headroom, "old", "new", status=1)[0])


@pytest.mark.parametrize("old, new, warns", [
    ("./app-old in", "./app-new in", False), ("./scalar in", "./simd in", True),
    ("./app small.in", "./app big.in", True)])
def test_two_builds_match_whatever_their_names(headroom, tmp_path, old, new, warns):
    for side, command in {"old": old, "new": new}.items():
        repeats(tmp_path / side, {"solve": 1}, 2, program=command.split()[0], command=command)
    report, said = gate(headroom, "old", "new", status=0)
    assert report["runs"][1]["verdict"] == "no change"
    assert ("taken to do the same work" in said) == warns


@pytest.mark.parametrize("old, new", [
    ("before", "after"), ("app1", "app2"), ("app", "app-tiled"), ("app-gcc.exe", "app-clang.exe"),
    ("2026-01-30/app", "2026-02-01/app"), ("3f112dd/app", "c83f025/app"),
    ("job-71/app", "job-95/app"), ("main/app", "my-branch/app")])
def test_names_of_builds_match_even_if_every_function_is_renamed(headroom, tmp_path, old, new):
    for side, name, functions in ("old", old, {"naive": 1}), ("new", new, {"blocked": 2}):
        path = tmp_path / side / name
        repeats(path.parent, functions, 3, program=f"/x/{path.name}")
    assert "taken to do the same work" in gate(headroom, "old", "new", status=1)[1]


def test_one_short_repeat_does_not_make_another_program(headroom, tmp_path):
    for side, program in {"old": "/x/scalar", "new": "/x/simd"}.items():
        for repeat, name in enumerate(["setup", "solve", "solve"]):
            save(serial({name: 0.004}, program), tmp_path / side / f"{repeat}.h5")
    assert gate(headroom, "old", "new", status=0)[0]["runs"][1]["benchmarks"] == 1


@pytest.mark.parametrize("count", [1, 3])
def test_new_and_vanished_functions_are_among_the_changes(headroom, tmp_path, count):
    repeats(tmp_path / "old", {"solve": 9, "dropped": 0.2}, count)
    repeats(tmp_path / "new", {"solve": 8, "small": 0.2, "large": 1}, count)
    report = document(headroom, "compare", "old", "new")
    assert {r["name"]: r["verdict"] for r in report["symbols"] if r["name"] != "solve"} == {
        "dropped": "gone", "small": "new", "large": "new"}
    assert "largest new function in r1 is large" in notes(report)


def test_a_large_difference_within_the_noise_is_not_no_change(headroom, tmp_path):
    old, new = [7, 13], [4.1, 8.1]
    report, said = gate(headroom, side_of(tmp_path / "old", old), side_of(tmp_path / "new", new),
                        status=0)
    assert (report["runs"][1]["speedup"], report["runs"][1]["verdict"]) == (
        approx(1.64, abs=0.01), "cannot tell")
    more = report["elapsed"][0]["more_runs"]
    assert f"About {more} more runs" in said and "Nothing" not in notes(report)
    for side, times in {"old": old, "new": new}.items():
        side_of(tmp_path / side, (times * more)[:2 + more])
    assert document(headroom, "compare", "old", "new")["runs"][1]["verdict"] == "faster"


@pytest.mark.parametrize("times, verdict", [([6, 14], "cannot tell"), (STEADY, "no change")])
def test_equal_means_show_no_change_only_if_the_noise_hides_little(headroom, tmp_path, times,
                                                                   verdict):
    side = side_of(tmp_path, times)
    assert document(headroom, "compare", side, side)["runs"][1]["verdict"] == verdict


def test_one_gain_does_not_make_a_slower_suite_faster(headroom, tmp_path):
    for side, (cg, lu) in {"old": ([10, 10.01], [5, 15]), "new": ([9, 9.01], [15, 45])}.items():
        side_of(tmp_path / side, cg, "/opt/cg")
        side_of(tmp_path / side, lu, "/opt/lu")
    report = document(headroom, "compare", "old", "new")
    assert [r["verdict"] for r in report["elapsed"]] == ["faster", "cannot tell"]
    assert report["runs"][1]["verdict"] == "cannot tell"


def test_a_change_has_a_verdict_exactly_if_it_exceeds_its_noise(headroom, tmp_path):
    repeats(tmp_path / "old", {f"f{i}": 6 for i in range(12)}, 10)
    repeats(tmp_path / "new", {f"f{i}": 6 + 0.04 * i for i in range(12)}, 10)
    rows = document(headroom, "compare", "--threshold=0.5%", "old", "new")["symbols"]
    assert {r["verdict"] for r in rows} == {"no change", "cannot tell", "slower"}
    assert all((r["verdict"] == "slower") == (r["relative"] > r["noise"]) for r in rows)


def test_allocator_settings_and_preloads_are_shown(headroom, tmp_path):
    ours = "/opt/lib/libheadroom.so"
    side_of(tmp_path / "old", STEADY, settings={
        "LD_PRELOAD": ours, "SLURM_JOB_ID": "1", "OMP_PLACES": "cores"})
    side_of(tmp_path / "new", STEADY, settings={
        "LD_PRELOAD": f"/lib/libjemalloc.so.2:/new{ours}", "SLURM_JOB_ID": "2",
        "OMP_PLACES": "cores", "MALLOC_ARENA_MAX": "1"})
    report = document(headroom, "compare", "old", "new")
    assert {r["name"]: r["value"] for r in report["settings"]} == {
        "LD_PRELOAD": {"r0": "(unset)", "r1": "/lib/libjemalloc.so.2"},
        "MALLOC_ARENA_MAX": {"r0": "(unset)", "r1": "1"}}
    assert "differ from those of r0 in LD_PRELOAD, MALLOC_ARENA_MAX." in notes(report)

    unrecorded = save(serial({"main": 10}), tmp_path / "earlier.h5")
    assert [r["name"] for r in document(headroom, "compare", unrecorded, "old")["settings"]] == [
        "OMP_PLACES"]
    assert row(document(headroom, "compare", unrecorded, "new")["settings"],
               name="LD_PRELOAD")["value"]["r0"] == "(not recorded)"


def test_real_runs_differ_only_in_what_the_user_set(headroom, build):
    command = [build("gcc -O2 -g shares.c"), 1]
    changed = {"LD_PRELOAD": "libm.so.6", "GLIBC_TUNABLES": "glibc.malloc.top_pad=1000000"}
    report = document(headroom, "compare", headroom.profile(*command),
                      headroom.profile(*command, env=changed))
    assert {r["name"]: r["value"]["r1"] for r in report["settings"]} == changed


def test_the_same_mpi_job_twice_has_the_same_settings(headroom, build):
    program = build("mpicc.openmpi -O2 -g -fopenmp -DWITH_MPI parallel.c")
    for name in ("a.h5", "b.h5"):
        headroom("run", "-o", name, "--", *MPIRUN, "-n", 2, program, "rank-skew", "0.01", "sleep")
    assert document(headroom, "compare", "a.h5", "b.h5")["settings"] == []
