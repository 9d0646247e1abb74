"""`headroom count`, and the views of its profile."""

import json
import re
import shutil
import signal

import h5py
import pytest
from pytest import approx

from support.harness import MPIRUN, PROGRAMS, Headroom, call, row

PLAIN = "gcc -O2 -g -fopenmp counted.c"
WITH_MPI = "mpicc.openmpi -O2 -g -fopenmp -DWITH_MPI counted.c"
HOT = "gcc -O2 -g -DITERATIONS=10001 hot.c"
EACH_RANK = dict(main=1, in_openmp=300, in_pthread=25, tail_caller=4, tail_callee=4, count_down=4,
                 halve=31, never=0)


def count(headroom, *command, **options):
    output = headroom.new_name()
    headroom("count", "-o", output, "--", *command, **options)
    return output


def calls_in(report):
    return {function["name"]: function["calls"] for function in report["function_counts"]}


def assert_calls(report, ranks=1):
    calls = calls_in(report)
    assert {name: calls[name] for name in EACH_RANK} == {
        name: ranks * each for name, each in EACH_RANK.items()}
    assert calls["by_rank"] == 10 * ranks * (ranks + 1) // 2
    assert row(report["functions"], name="three_flops")["flops"] == 900 * ranks
    assert report["run"]["ranks"] == ranks


def leftovers(folder):
    return list(folder.glob(".headroom*"))


@pytest.fixture(scope="module")
def hot(prefix, build, tmp_path_factory):
    return count(Headroom(prefix, tmp_path_factory.mktemp("hot")), build(HOT))


def test_calls_flops_and_iterations(headroom, hot):
    report = headroom.report(hot)
    for name, calls in ("sixty", 600), ("thirty", 300), ("ten", 100), ("never", 0):
        assert row(report["functions"], name=name, calls=calls, flops=calls * 20002)
    assert row(report["loops"], function="ten", entries=100)["iterations_per_entry"] == 10001
    assert row(report["loop_profiles"], profile="iterations", bin="over 128")["loops"] == 3
    assert row(report["source_counts"], file=str(PROGRAMS / "hot.c"), functions_hit=4, functions=5)


def test_a_slowed_run_shows_no_efficiency(headroom, hot):
    report = headroom.report(hot)
    assert set(report["efficiency"].values()) == set(report["speedups"].values()) == {None}
    assert {function["coverage"] for function in report["functions"]} == {None}
    assert report["loop_metrics"]["fully_vectorised"]["speedup"] is None
    assert report["run"]["threads"] is None
    assert re.search(r"sixty +600", headroom("report", hot).stdout)


def test_sorting(headroom, hot):
    def names(*options):
        return [name for name in calls_in(headroom.report(hot, "--view", "counts", *options))
                if not name.startswith("_")]

    assert names() == names("--sort", "hits") == ["sixty", "thirty", "ten", "main", "never"]
    assert names("--sort", " Name") == ["main", "never", "sixty", "ten", "thirty"]
    assert "hits, name" in headroom("report", "--sort", "size", hot, status=2).stderr


def test_threads_forks_and_odd_calls(headroom, build, tmp_path):
    report = headroom.report(count(headroom, build(PLAIN), "fork"))
    assert_calls(report)
    assert (calls_in(report)["before_fork"], calls_in(report)["after_fork"]) == (1, 2)
    assert row(report["loops"], function="count_down")["iterations_per_entry"] == 50
    assert row(report["functions"], name="pthread_join")["calls"] == 1
    assert not leftovers(tmp_path)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_hits_equal_gcovs(headroom, tmp_path, level):
    flags = [level, "-fno-inline", "-g", "-fopenmp", PROGRAMS / "counted.c"]
    call(["gcc", "--coverage", "-fprofile-update=atomic", *flags, "-o", "gcov"], cwd=tmp_path)
    call(["./gcov"], cwd=tmp_path)
    source = json.loads(call(["gcov", "-jt", *tmp_path.glob("*.gcda")]).stdout)["files"][0]
    call(["gcc", *flags, "-o", "plain"], cwd=tmp_path)
    report = headroom.report(count(headroom, "./plain"))

    ours = {f["symbol"]: f["calls"] for f in report["function_counts"]
            if f["line"] and "OpenMP body" not in f["name"]}  # gcov has no row for those.
    assert ours == {f["name"]: f["execution_count"] for f in source["functions"]}
    assert len(ours) > 12
    if level != "-O0":
        return  # An optimiser moves code between lines.
    hits = {line["line"]: line["hits"] for line in report["line_counts"]}
    assert {line["line_number"]: line["count"] > 0 for line in source["lines"]} == {
        line["line_number"]: hits[line["line_number"]] > 0 for line in source["lines"]}


def test_lcov(headroom, hot, tmp_path):
    headroom("report", "--format", "lcov", "-o", "hot.info", hot)
    records = (tmp_path / "hot.info").read_text().splitlines()
    assert {f"SF:{PROGRAMS}/hot.c", "FNDA:600,sixty", "FNDA:0,never", "FNH:4"} <= set(records)
    source = row(headroom.report(hot)["source_counts"])
    done = call(["genhtml", "-o", "pages", "hot.info"], cwd=tmp_path)
    assert f"({source['lines_hit']} of {source['lines']} lines)" in done.stdout
    assert "(4 of 5 functions)" in done.stdout and "WARNING" not in done.stderr


def test_lcov_needs_lines(headroom, build, tmp_path):
    profile = count(headroom, build("gcc -O2 -s -fopenmp counted.c"))
    assert "-g" in headroom("report", "-o", "none.lcov", profile, status=2).stderr
    assert not (tmp_path / "none.lcov").exists()
    calls = calls_in(headroom.report(profile))
    assert [list(calls.values()).count(times) for times in (300, 25, 4)] == [2, 1, 3]


def test_around_a_launcher(headroom, build, tmp_path):
    report = headroom.report(count(headroom, *MPIRUN, "-n", 2, build(WITH_MPI)))
    assert_calls(report, ranks=2)
    assert {function["module"] for function in report["function_counts"]} == {"program"}
    assert report["run"]["complete"] and not leftovers(tmp_path)


def test_inside_a_launcher_whose_ranks_fail(headroom, build, tmp_path):
    program = build(WITH_MPI.replace("openmpi", "mpich"))
    call(["mpirun.mpich", "-n", 2, headroom.command, "count", "-o", "in.h5", "--", program, "fail"],
         cwd=tmp_path, status=3)
    assert_calls(headroom.report("in.h5"), ranks=2)
    assert [path.name for path in tmp_path.iterdir()] == ["in.h5"]


@pytest.mark.parametrize("inside", [True, False])
def test_under_srun(headroom, build, slurm, tmp_path, inside):
    srun, counter = ["srun", "--mpi=none", "-N2", "-n2"], [headroom.command, "count", "-o", "s.h5"]
    slurm(*(srun + counter if inside else counter + srun), build(HOT), cwd=tmp_path)
    report = headroom.report("s.h5", "--view", "counts")
    assert calls_in(report)["sixty"] == 1200 and not leftovers(tmp_path)


def test_a_function_that_gcc_splits_is_called_once(headroom, tmp_path):
    (tmp_path / "split.c").write_text("""
        #include <stdio.h>
        int split(int n) {
            if (__builtin_expect(n < 7, 1))
                return 0;
            return printf("%d", n) + printf("a%d", n) + printf("b%d", n) + printf("c%d", n) +
                   printf("d%d", n) + printf("e%d", n) + printf("f%d", n);
        }
        int (*volatile apart)(int) = split;
        int main(int argc, char **argv) {
            for (int i = 0; i < 10; i++)
                apart(i);
            return split(argc) + split(argc + 1);
        }""")
    call(["gcc", "-O2", "-g", "split.c", "-o", "split"], cwd=tmp_path)
    assert "split.part.0" in call(["nm", tmp_path / "split"]).stdout
    assert calls_in(headroom.report(count(headroom, "./split")))["split"] == 10


def test_behind_a_script_that_fails(headroom, build):
    profile = count(headroom, "sh", "-c", f"true; {build(PLAIN)} fail; exit $?", status=3)
    assert_calls(headroom.report(profile))


def test_a_crash_keeps_its_counts(headroom, build):
    report = headroom.report(count(headroom, build(PLAIN), "crash", status=-signal.SIGSEGV))
    assert_calls(report)
    assert not report["run"]["complete"]


def test_clangs_debug_information(headroom, build, tmp_path):
    (tmp_path / "second.c").write_text("int unused(int x) { return x + 1; }\n")
    report = headroom.report(count(headroom, build(f"{HOT} {tmp_path}/second.c".replace(
        "gcc", "clang"))))
    assert row(report["function_counts"], name="sixty", module="program")["calls"] == 600
    assert row(report["source_counts"], file=str(tmp_path / "second.c"))["lines_hit"] == 0


def test_instructions_that_valgrind_lacks(headroom, build, tmp_path):
    error = headroom("count", "--", build(PLAIN), "avx512", status=2).stderr
    assert "cannot run the AVX-512 instruction in main" in error
    assert "-finstrument-functions" in error and not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments, env, cause", [
    ([], {}, "name a command"),
    (["./absent"], {}, "cannot run ./absent"),
    (["/bin/true"], {"PATH": "/nowhere"}, "needs valgrind"),
    (["-o", "/dev/null/out.h5", "true"], {}, "null: Not a directory"),
    (["mpirun.openmpi", "-n", "2", "./absent"], {}, "cannot find the program")])
def test_bad_commands(headroom, tmp_path, arguments, env, cause):
    assert cause in headroom("count", *arguments, env=env, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_an_instrumented_build_counts_in_an_ordinary_run(headroom, build):
    report = headroom.measure(build(PLAIN + " -finstrument-functions"))
    calls = calls_in(report)
    assert {name: calls.get(name, 0) for name in EACH_RANK} == EACH_RANK
    assert report["counts"]["functions"] is None  # Those never called are not known.


def test_joined_to_a_timed_run(headroom, build, tmp_path):
    program = build("gcc -O2 -g shapes.c")
    # As much work as gives samples would take long to count, so the rates are tested as quotients.
    counts = count(headroom, "env", "ROUNDS=2000", shutil.copy(program, tmp_path / "moved"))
    timed = headroom.profile(program, env={"ROUNDS": 150000})
    report = headroom.report(timed, "--counts", counts)
    nest, flops = row(report["functions"], name="nest"), 2000 * 35 * 64
    assert (nest["calls"], nest["flops"]) == (2000, flops)
    assert nest["gflops"] == approx(1e-9 * flops / nest["cpu_s"])
    assert nest["time_per_call_s"] == approx(nest["cpu_s"] / 2000)
    inner = row(report["loops"], function="nest", flops=flops, iterations_per_entry=64)
    assert inner["gflops"] == approx(1e-9 * flops / inner["busiest_thread_s"])
    assert row(report["loop_profiles"], profile="iterations", bin="33-64")["coverage"] > 0.5

    report = headroom.report(headroom.profile(program, "other input", env={"ROUNDS": 80000}),
                             "--counts", counts)
    assert row(report["functions"], name="nest", calls=2000, gflops=None, time_per_call_s=None)
    assert row(report["loops"], function="nest", flops=flops, gflops=None)
    assert "had other arguments" in json.dumps(report["notes"])

    assert "count profile" in headroom("report", "--counts", timed, counts, status=2).stderr
    assert "holds no counts" in headroom("report", "--counts", timed, timed, status=2).stderr


def test_another_build_is_not_joined(headroom, build, hot):
    timed = headroom.profile(build("gcc -O2 -g shapes.c"))
    assert "not of the build" in headroom("report", "--counts", hot, timed, status=2).stderr


@pytest.mark.parametrize("table, column, value, cause", [
    ("executions", "times", -1, "times in row 0 of /executions"),
    ("executions", "offset", 2**63, "row 1 of /executions is out of order"),
    ("jumps", "module", 1, "module in row 0 of /jumps"),
    ("line_counts", "line", -1, "line in row 0 of /line_counts")])
def test_damaged_counts_are_refused(headroom, hot, tmp_path, table, column, value, cause):
    with h5py.File(shutil.copy(hot, tmp_path / "damaged.h5"), "r+") as file:
        rows = file[table][:]
        rows[column][0] = value
        file[table][:] = rows
    assert cause in headroom("report", "damaged.h5", status=2).stderr
