"""The function table, lines and build flags, on profiles whose every number is chosen."""

import statistics

import pytest
from pytest import approx

from support.harness import row
from support.synthetic import MPI, Synthetic

LIBC, LIBM, LIBMPI = "/lib/libc.so.6", "/home/me/libm.so.6", "/opt/libmpi.so.40"


@pytest.fixture
def report(headroom, tmp_path):
    return lambda run, *options: headroom.report(run.write(tmp_path / "run.h5"), *options)


def serial_run():
    run = Synthetic()
    run.rank(window_s=10)
    return run


def test_columns_follow_their_definitions(report):
    run = Synthetic()
    run.rank(window_s=10, threads=[{}, {}])
    run.rank(window_s=10, threads=[{}, {"role": MPI, "team_member": 0}])
    solve, setup = run.function("solve", size_bytes=700), run.function("setup")
    for rank, thread, solve_s, setup_s in [(0, 0, 6, 2), (0, 1, 4, 0), (1, 0, 5, 2), (1, 1, 0, 1)]:
        for function, seconds in [(solve, solve_s), (setup, setup_s)]:
            if seconds:
                run.sample(function, seconds, rank, thread)
    result = report(run)
    assert result["sampling"]["profiled_s"] == 8 and result["sampling"]["cpu_s"] == 20
    assert [function["name"] for function in result["functions"]] == ["solve", "setup"]
    expected = {"coverage": 0.75, "wall_s": 6, "max_thread_s": 6, "threads": 3, "size_bytes": 700,
                "time_deviation_s": statistics.pstdev([6, 4, 5]), "module": "app", "calls": None,
                "coverage_deviation": statistics.pstdev([6 / 8, 1, 5 / 7]), "ipc": None}
    assert {key: result["functions"][0][key] for key in expected} == approx(expected, rel=1e-5)


def test_counters_give_ipc_and_gflops(report):
    run = Synthetic()
    run.rank(window_s=2, threads=[{}, {}])
    solve = run.function("solve")
    for counter, name in enumerate(["PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_DP_OPS"]):
        run.add("counters", counter=counter, name=name)
        run.add("thread_counters", thread=0, counter=counter, total=1)
    run.sample(solve, 2, counts=[4e9, 6e9, 8e9])
    run.sample(solve, 2, thread=1)  # This thread has no counters, which must not read as zeros.
    solved = report(run)["functions"][0]
    assert (solved["ipc"], solved["gflops"]) == approx((1.5, 8))


def test_copies_join_their_function_and_namesakes_stay_apart(report):
    run = serial_run()
    for name, columns in [
            ("solve", {"symbol": "solve.cold", "file": "a.c"}), ("solve", {}),
            ("solve", {"module": "/opt/libcfd.so"}),
            ("helper", {"file": "a.c"}), ("helper", {"file": "b.c"}),
            ("helper", {"file": "b.c", "symbol": "helper.isra.0"}), ("bare", {}), ("bare", {})]:
        run.sample(run.function(name, **columns), 1)
    found = [(f["name"], f["module"], f["file"] or "", f["cpu_s"], f["size_bytes"])
             for f in report(run)["functions"]]
    assert sorted(found) == [
        ("bare", "app", "", 1, 256), ("bare", "app", "", 1, 256), ("helper", "app", "a.c", 1, 256),
        ("helper", "app", "b.c", 2, 512), ("solve", "app", "", 2, 512),
        ("solve", "libcfd.so", "", 1, 256)]


def test_unknown_code_keeps_its_time(report):
    run = serial_run()
    run.sample(run.function("solve"), 5)
    run.sample({"module": run.module(), "offset": 0x1100}, 3)
    run.sample({"module": 0, "offset": 0}, 2)
    assert [(f["name"], f["module"], f["coverage"]) for f in report(run)["functions"]] == [
        ("solve", "app", 0.5), ("[unknown]", "app", 0.3), ("[other]", "[other]", 0.2)]


def test_calls_are_summed_over_ranks(report):
    run = serial_run()
    run.rank(window_s=10)
    run.sample(run.function("solve"), 1)
    quick = run.function("quick")
    run.add("calls", rank=0, calls=5, **quick)
    run.add("calls", rank=1, calls=7, **quick)
    assert [(f["name"], f["calls"]) for f in report(run)["functions"]] == [
        ("solve", None), ("quick", 12)]


def mixed_run():
    run = serial_run()
    solve = run.function("solve", file="/src/cg.c", line=42)
    caller = {f"caller_{key}": value for key, value in solve.items()}
    copy = run.function("__memmove_avx_unaligned", LIBC)
    run.sample(solve, 4)
    run.sample(run.function("exp", LIBM), 2.5, **caller)
    run.sample(copy, 1)
    run.sample(copy, 0.5, state="mpi")
    run.sample(run.function("opal_progress", LIBMPI), 2, state="mpi")
    return run


def test_libraries_categories_and_callers(report):
    result = report(mixed_run())
    assert {r["module"]: r["coverage"] for r in result["libraries"]} == approx(
        {"app": 0.4, "libm.so.6": 0.25, "libmpi.so.40": 0.2, "libc.so.6": 0.15})
    assert {r["category"]: r["cpu_s"] for r in result["categories"] if r["cpu_s"]} == {
        "user": 4, "mpi": 2.5, "maths": 2.5, "memory": 1}
    assert [(r["source"], r["coverage"]) for r in result["lines"]] == [("cg.c:42", 0.4)]
    callers = [(r["callee"], r["function"], r["line"], r["wall_s"])
               for r in result["library_callers"]]
    assert callers == [("exp", "solve", 42, 2.5), ("__memmove_avx_unaligned", None, None, 1)]


def test_the_option_goes_on_top_of_the_recorded_user_code(report):
    run = mixed_run()
    run.add("settings", name="HEADROOM_USER_CODE", value="libm")
    for options, share in [([], 0.65), (["--user-code", "!libm"], 0.4),
                           (["--user-code", " LIBMPI* , !app"], 0.45)]:
        assert report(run, *options)["sampling"]["time_in_user_code"] == approx(share)


def test_imbalance_names_the_work_and_not_the_wait_or_the_noise(report):
    run = Synthetic()
    uneven, serial, even = (run.function(name) for name in ["uneven", "serial", "even"])
    wait = run.function("opal_progress", LIBMPI)
    for rank, uneven_s in enumerate([1, 4, 1]):
        run.rank(window_s=10, threads=[{}, {}])
        run.sample(serial, 2, rank)
        run.sample(wait, 4.5 - uneven_s, rank, state="mpi")
        for thread in range(2):
            run.sample(uneven, uneven_s, rank, thread)
            run.sample(even, 3 + 0.04 * (rank + thread), rank, thread)
    assert [(r["name"], r["over"], r["excess_s"], r["rank"])
            for r in report(run)["imbalanced_functions"]] == [
        ("uneven", "ranks", 2, 1), ("serial", "threads", 1, 0)]


def test_without_samples_shares_are_null_with_a_reason(headroom, tmp_path):
    run = Synthetic(sample_period_s=0)
    run.rank(window_s=1)
    path = run.write(tmp_path / "run.h5")
    result = headroom.report(path)
    assert result["sampling"]["time_in_user_code"] is None and result["build"]["score"] is None
    assert result["functions"] == result["categories"] == result["topology"] == []
    assert "HEADROOM_SAMPLE_RATE" in headroom("report", "--view", "functions", path).stdout


GCC = "GNU C17 12.2.0 -mtune=generic"
IFORT = "Intel(R) Fortran Intel(R) 64 Compiler Classic, Version 2021.13.1"
BUILDS = [  # The producer; then on an AVX2 machine: optimised, uses the vector units, missing.
    (f"{GCC} -march=x86-64 -g", False, False, "-O2 -march=native"),
    (f"{GCC} -march=x86-64 -g -O3 -O1", False, False, "-O2 -march=native"),
    (f"{GCC} -march=x86-64 -mavx -g -Ofast", True, False, "-march=native"),
    (f"{GCC} -mavx2 -march=x86-64 -g -Os", False, True, "-O2"),
    (f"{GCC} -march=znver3 -mavx -mavx2 -mno-avx512f -g -O2", True, True, ""),
    (f"{GCC} -march=haswell -mno-avx2 -g -O2", True, False, "-march=native -mavx2"),
    (f"{GCC} -march=nextgen -g -O2", True, None, ""),
    ("clang version 14.0.6", None, None, ""),
    ("clang version 14.0.6 /usr/bin/clang -x c -O2 -march=native -g", True, True, ""),
    (f"{IFORT} -O3 -g -axCORE-AVX2,AVX", True, True, ""),
    (f"{IFORT} -g -xSSE4.2", False, False, "-O2 -xCORE-AVX2"),
]


def built_run(sources):
    run = serial_run()
    run.add("machines", machine=1, vector_isa="avx2")
    for index, (file, producer, seconds) in enumerate(sources):
        run.add("sources", module=run.module(), file=file, producer=producer)
        run.sample(run.function(f"f{index}", source=index), seconds)
    return run


def test_flags_are_judged_as_the_compiler_reads_them(report):
    sources = report(built_run((f"{i}.c", b[0], 0.5) for i, b in enumerate(BUILDS)))["sources"]
    for index, (producer, *expected) in enumerate(BUILDS):
        found = row(sources, file=f"{index}.c")
        assert [found["optimised"], found["uses_vector_units"], found["missing"]] == expected, (
            producer)


def test_score_is_weighted_by_time_and_leaves_out_unknown_checks(report):
    result = report(built_run([("a.c", f"{GCC} -g -O2", 6), ("b.c", "clang version 14", 3),
                               ("", "GCC: (Debian) 12.2.0", 1)]))
    assert result["build"]["score"] == approx(0.6 * 2 / 3 + 0.3)
    assert row(result["sources"], source="app")["missing"] == "-g"


def test_text_drops_the_parameters_of_a_name_that_does_not_fit(headroom, tmp_path):
    run = serial_run()
    run.sample(run.function("grid::relax(" + "Mesh (*)(int), " * 9 + "int) [OpenMP body 0]"), 1)
    text = headroom("report", "--view", "functions", run.write(tmp_path / "run.h5")).stdout
    assert "grid::relax(…) [OpenMP body 0]" in text
