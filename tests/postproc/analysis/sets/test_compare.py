"""`headroom compare` on generated profiles, and on builds of a real program."""

import csv
import io
import json
import re

import numpy
import pytest
from pytest import approx

from support.harness import MPIRUN, row, retrying, timing
from support.sets import document, notes, repeats, save, serial, timed

BASE = {"sixty": 6, "thirty": 3, "libm.so.6/exp": 1}


def gate(headroom, *arguments, status):
    done = headroom("compare", "--fail-on-regression", "--format=json", *arguments, status=status)
    return json.loads(done.stdout), done.stderr


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return repeats(tmp_path_factory.mktemp("base"), BASE)


def test_single_runs_stand_side_by_side_without_a_verdict(headroom, tmp_path):
    builds = {"/a/app": BASE, "/b/app-fast": {"sixty": 5}, "/c/app": {"sixty": 16, "extra": 4}}
    runs = [save(serial(functions, program, name=program), tmp_path / f"{i}.h5")
            for i, (program, functions) in enumerate(builds.items())]
    report, said = gate(headroom, *runs, status=0)
    assert "no verdict" in said
    assert [(r["speedup"], r["verdict"]) for r in report["runs"]] == [
        (None, None), (approx(2), "no verdict"), (approx(0.5), "no verdict")]
    assert row(report["functions"], name="sixty")["coverage"] == approx(
        {"r0": 0.6, "r1": 1, "r2": 0.8})
    assert row(report["functions"], name="extra")["wall_s"] == {"r0": None, "r1": None, "r2": 4}
    assert row(report["metrics"], key="elapsed_s")["values"] == approx([10, 5, 20])
    assert row(report["metrics"], key="user_code")["values"] == approx([0.9, 1, 1])
    assert row(report["speedups"], key="perfect_runtime")["values"] == approx([1, 1, 1])
    assert row(report["categories"], key="maths")["cpu_s"] == {"r0": 1, "r1": 0, "r2": 0}
    assert row(report["experiment"], key="type")["shown"] == {
        "r0": "serial", "r1": "same as r0", "r2": "same as r0"}
    assert row(report["experiment"], key="name")["shown"]["r1"] == "/b/app-fast"
    assert re.search(r"extra .*NA +NA +20\.0%", headroom("compare", *runs).stdout)


def test_a_regression_fails_the_gate_and_is_named(headroom, base, tmp_path):
    repeats(tmp_path, {**BASE, "thirty": 3.6}, sizes={"thirty": 320, "program": 10064})
    report, said = gate(headroom, base, tmp_path, status=1)
    assert "thirty takes 20.0% longer" in said
    assert (report["runs"][1]["verdict"], report["runs"][1]["blame"]) == ("regression", "thirty")
    thirty = row(report["symbols"], name="thirty")
    assert (thirty["difference_s"], thirty["relative"]) == approx((0.6, 0.2))
    assert (thirty["samples_before"], thirty["samples_difference"]) == (750, 150)
    assert (thirty["size_difference_bytes"], thirty["size_relative"]) == (64, approx(0.25))
    # The repeats are steadier than 825 samples can show, so their counting noise is the noise.
    assert thirty["sigma"] == approx(825**0.5 / 750, rel=1e-3)
    assert thirty["variability"] == "5.2σ (σ=3.8%)"
    assert row(report["symbols"], name="sixty")["verdict"] == "no change"
    assert report["benchmarks"][0]["size_difference_bytes"] == 64
    assert row(report["libraries"], name="libm.so.6")["samples_after"] == 250

    headroom("compare", base, tmp_path, status=0)
    gate(headroom, "--threshold", "25%", base, tmp_path, status=0)
    assert gate(headroom, tmp_path, base, status=0)[0]["runs"][1]["verdict"] == "faster"


def test_a_longer_wait_is_a_regression_with_no_function_to_blame(headroom, base, tmp_path):
    report, said = gate(headroom, base, repeats(tmp_path, BASE, off_cpu_s=2), status=1)
    assert report["elapsed"][0]["relative"] == approx(0.2)
    assert report["runs"][1]["blame"] is None and "No function" in said


@pytest.mark.parametrize("functions, name, verdict", [
    ({"sixty": 9, "libm.so.6/exp": 1}, "sixty", "moved"),
    ({"sixty": 6, "renamed": 3, "libm.so.6/exp": 1}, "renamed", "new"),
    ({"sixty": 6, "thirty": 3, "libm.so.7/exp": 1}, "exp", "no change")])
def test_inlining_and_renaming_pass(headroom, base, tmp_path, functions, name, verdict):
    report, _ = gate(headroom, base, repeats(tmp_path, functions), status=0)
    assert row(report["symbols"], name=name)["verdict"] == verdict


def test_a_new_function_that_costs_time_is_blamed(headroom, base, tmp_path):
    report, _ = gate(headroom, base, repeats(tmp_path, {**BASE, "checksum": 2}), status=1)
    assert report["runs"][1]["blame"] == "checksum"


def test_more_threads_may_take_more_cpu_time(headroom, base, tmp_path):
    for repeat in range(3):
        run = timed(6 + repeat / 100, threads=2)
        sixty = run.function("sixty")
        for thread in range(2):
            run.sample(sixty, 6, thread=thread)
        save(run, tmp_path / f"{repeat}.h5")
    assert gate(headroom, base, tmp_path, status=0)[0]["runs"][1]["verdict"] == "faster"


def test_a_suite_has_statuses_and_a_geometric_mean(headroom, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for name, speedup in {"fft": 2, "lu": 8, "crash": 0, "unbuilt": 0, "dropped": 0}.items():
        repeats(old, {"main": 8}, 3, program=f"/old/{name}")
        if speedup:
            repeats(new, {"main": 8 / speedup}, 3, program=f"/new/{name}")
    crash = tmp_path / "crash"
    crash.write_text("#!/bin/sh\nexit 3\n")
    crash.chmod(0o755)
    headroom("run", "-o", new / "a.h5", "--", crash, status=3)
    headroom("run", "-o", new / "b.h5", "--", "./unbuilt", status=127)
    (tmp_path / "hosts").write_text("localhost\n")
    headroom("run", "-o", new / "c.h5", "--", *MPIRUN, "--hostfile", "./hosts", "-n", 1,
             "./unlinked", status=None)
    (new / "damaged.h5").write_bytes(b"")
    report, said = gate(headroom, old, new, status=1)
    assert {r["benchmark"]: r["status"]["r1"] for r in report["status"]} == {
        "fft": "success", "lu": "success", "crash": "failed to run", "unbuilt": "failed to build",
        "dropped": "missing", "unlinked": "failed to build"}
    assert (report["runs"][1]["speedup"], report["runs"][1]["benchmarks"]) == (approx(4), 2)
    assert "geometric mean" in notes(report)
    assert "crash: failed to run (exit status 3)" in said and "damaged.h5" in said
    assert row(report["symbols"], benchmark="lu")["relative"] == approx(-0.875)

    gate(headroom, new, new, status=0)
    one = document(headroom, "compare", "--benchmark", "fft", old, new)
    assert row(one["metrics"], key="elapsed_s")["values"] == approx([8, 4])


@pytest.mark.parametrize("path, command, names", [
    ("{case}/{repeat}.h5", "./app", ["big", "small"]),
    ("run{repeat}/{case}.h5", "./app /{side}/{case}.in", ["app big.in", "app small.in"])])
def test_benchmarks_of_one_program_are_told_apart(headroom, tmp_path, path, command, names):
    for side in "ab":
        for case, seconds in (("small", 1), ("big", 9)):
            for repeat in range(2):
                save(serial({"main": seconds}, command=command.format(side=side, case=case)),
                     tmp_path / side / path.format(case=case, repeat=repeat))
    report = document(headroom, "compare", "a", "b")
    assert [(r["benchmark"], r["before_s"], r["after_s"]) for r in report["elapsed"]] == [
        (names[0], 9, 9), (names[1], 1, 1)]


def test_different_programs_in_two_folders_of_one_suite_stay_apart(headroom, tmp_path):
    repeats(tmp_path / "a", {"main": 1}, 2, program="/x/fft")
    repeats(tmp_path / "a", {"main": 1}, 2, program="/x/lu")
    repeats(tmp_path / "b", {"main": 9}, 2, program="/x/cg")
    assert "nothing was compared" in gate(headroom, "a", "b", status=2)[1]


def test_names_stay_text(headroom, tmp_path):
    name = '=a"b<é>\n\x1b[31m'
    path = save(serial({name: 1}), tmp_path / "one.h5")
    assert document(headroom, "compare", path, path)["functions"][0]["name"] == name
    assert "\x1b" not in headroom("compare", "--all", path, path).stdout
    table = headroom("compare", "--format=csv", "--table=symbols", path, path).stdout
    assert next(csv.DictReader(io.StringIO(table)))["name"].startswith("'=a\"b<é>")


def noisy_side(folder, random, thirty=1.0):
    """Five 16-second runs of 30 functions: 3% of noise on each run, 2% on each function, and that
    of counting samples."""
    shares = {"thirty": 0.3 * thirty, "forty": 0.4, **{f"small{i}": 0.3 / 28 for i in range(28)}}
    for repeat in range(5):
        samples = 4000 * random.normal(1, 0.03)
        times = {name: 0.004 * max(random.poisson(samples * share * random.normal(1, 0.02)), 1)
                 for name, share in shares.items()}
        save(serial(times), folder / f"{repeat}.h5")
    return folder


def test_false_alarms_are_rare_and_a_slower_function_is_named(headroom, tmp_path):
    random = numpy.random.default_rng(1)
    alarms = named = 0
    for trial in range(20):
        old, same, slower = (noisy_side(tmp_path / f"{trial}-{i}", random, factor)
                             for i, factor in enumerate((1, 1, 1.2)))
        alarms += headroom("compare", "--view=verdict", "--fail-on-regression", old, same,
                           status=None).returncode != 0
        verdict = document(headroom, "compare", "--view=verdict", old, slower)["runs"][1]
        named += (verdict["verdict"], verdict["blame"]) == ("regression", "thirty")
    assert alarms <= 1
    assert named >= 18


@retrying
def test_builds_are_matched_despite_suffixes_with_flags_and_loops(headroom, build):
    plain = build("gcc -O1 -g -fno-ipa-cp clones.c")
    cloned = build("gcc -O3 -g clones.c")
    assert b"scale.constprop" in cloned.read_bytes()
    assert b"scale.constprop" not in plain.read_bytes()
    report = document(headroom, "compare", headroom.profile(plain), headroom.profile(cloned))
    scale = row(report["functions"], name="scale")
    assert "-O2" in row(report["sources"], source="clones.c", run="r0")["missing"]
    assert "-O3" in row(report["sources"], source="clones.c", run="r1")["flags"]
    before, after = row(report["build"], key="score")["values"]
    assert after - before == approx(1 / 3, abs=0.05)
    metrics = {r["key"]: r["values"] for r in report["loop_metrics"]}
    curve = row(report["loop_curves"], what_if="fully_vectorised", run="r1")["curve"]
    assert curve[-1] == approx(metrics["fully_vectorised.speedup"][1])
    one_path = row(report["loop_profiles"], profile="paths", bin="1")
    with timing():
        assert metrics["time_in_innermost_loops"] == approx([1, 1], abs=0.1)
        assert scale["coverage"] == approx({"r0": 1, "r1": 1}, abs=0.1)
        assert one_path["coverage"] == approx({"r0": 1, "r1": 1}, abs=0.1)


def test_counts_add_iterations_and_flops(headroom, build):
    program = build("gcc -O2 -g shares.c")
    headroom("count", "-o", "counts.h5", "--", program, 4)
    run = headroom.profile(program, 4)
    report = document(headroom, "compare", "--counts=counts.h5", "--counts=counts.h5", run, run)
    long_loops = row(report["loop_profiles"], profile="iterations", bin="over 128")
    assert long_loops["coverage"] == approx({"r0": 1, "r1": 1}, abs=0.2)
    assert row(report["loop_coverage"], run="r1")["curve"][-1] == approx(1, abs=0.2)
    sixty = row(report["functions"], name="sixty")
    assert sixty["gflops"]["r1"] == approx(4 * 6e6 * 2 / sixty["wall_s"]["r1"] / 1e9)
    assert "once for each" in headroom("compare", "--counts=counts.h5", run, run, status=2).stderr


@pytest.mark.parametrize("arguments, cause", [
    (["a"], "two or more"), (["absent", "b"], "absent"),
    (["--threshold=-1", "a", "b"], "not a percentage")])
def test_errors_name_their_cause(headroom, arguments, cause):
    assert cause in headroom("compare", *arguments, status=2).stderr
