"""A slow BLAS is known by its code, in any file, and a tuned one is never taken for it."""

import os
import random
import re

import pytest
from pytest import approx

from support.assembled import SKYLAKE_SP, ZEN_3, Assembled, loop
from support.harness import retrying, timing

FOLDER = "/usr/lib/x86_64-linux-gnu"
REFERENCE = {"LD_LIBRARY_PATH": f"{FOLDER}/blas:{FOLDER}/lapack"}
SHARED = "gcc -O2 -g blas_calls.c -llapack -lblas"
STATIC = f"gcc -O2 blas_calls.c {FOLDER}/lapack/liblapack.a {FOLDER}/blas/libblas.a -lgfortran -lm"
UNTUNED = "Linear algebra runs on an untuned reference BLAS"
MULTIPLY = loop("movsd xmm0, [rsi+8*rax]; mulsd xmm0, xmm1; addsd xmm0, [rdi+8*rax];"
                "movsd [rdi+8*rax], xmm0")


@pytest.fixture
def findings(report):
    """Only that table of a Synthetic profile's report."""
    return lambda run: report(run, "--table", "findings")


def slow(report, title=""):
    return [finding for finding in report["findings"]
            if finding["kind"] == "slow_library" and title in finding["title"]]


def settings_in(finding):
    return dict(re.findall(r"\b([A-Z_]+)=(\w+)", finding["advice"]))


@pytest.mark.parametrize("command, remedy", [
    (SHARED, "apt install libopenblas0"), (STATIC, "link with -lopenblas"),
    (f"{STATIC} -s", "link with -lopenblas"), (f"{STATIC} -s -no-pie", "link with -lopenblas")])
def test_reference_is_found_shared_static_and_stripped(headroom, build, command, remedy):
    report = headroom.measure(build(command), "dgemm", 200, 0.16, env=REFERENCE)
    finding, = slow(report)
    assert finding["title"] == UNTUNED and finding["function"] == "dgemm_"
    assert remedy in finding["advice"] and finding["speedup_high"] > 2
    assert finding["speedup"] > 1.5
    assert "vectorise_loop" not in [other["kind"] for other in report["findings"]]


def test_numpy_on_the_reference(headroom):
    script = "import numpy; a = numpy.ones((500, 500)); a @ a.T.copy()"
    finding, = slow(headroom.measure("/usr/bin/python3", "-c", script, env=REFERENCE))
    assert finding["function"] == "dgemm_" and "libblas.so.3" in finding["evidence"]


@pytest.mark.parametrize("arguments", [
    ("dgemm", 2, 0.2), ("ddot", 100_000, 0.08), ("dgemm", 500, 0.16, 1)])
def test_nothing_is_promised_for_tiny_or_thin_matrices_or_for_vectors(headroom, build, arguments):
    finding, = slow(headroom.measure(build(SHARED), *arguments, env=REFERENCE))
    assert finding["speedup"] is None and finding["speedup_low"] < 1 < finding["speedup_high"]


@pytest.mark.parametrize("name", ["openblas-serial", "blis-serial", "atlas"])
@pytest.mark.parametrize("arguments", [("dgemm", 3, 0.06), ("dsyev", 100, 0.06)])
def test_tuned_blas_under_the_reference_lapack_is_no_fault(headroom, build, blas, name, arguments):
    folders = f"{FOLDER}/lapack:{blas(name)['LD_LIBRARY_PATH']}"
    report = headroom.measure(build(SHARED), *arguments, env={"LD_LIBRARY_PATH": folders})
    assert report["sampling"]["samples"] > 0 and not slow(report, UNTUNED)


def test_generic_kernels_are_gone_once_the_advice_is_followed(headroom, build, blas):
    if "avx2" not in open("/proc/cpuinfo").read():
        pytest.skip("OpenBLAS has no better kernels for a CPU without AVX2")
    command = build(SHARED), "dgemm", 200, 0.12
    generic = {**blas("openblas-serial"), "OPENBLAS_CORETYPE": "Prescott"}
    finding, = slow(headroom.measure(*command, env=generic))
    assert "PRESCOTT" in finding["function"] and finding["speedup_low"] > 1.2
    assert not slow(headroom.measure(*command, env={**generic, **settings_in(finding)}))


@pytest.mark.alone
@pytest.mark.parametrize("name, compiler, options, variable", [
    ("openblas-pthread", "mpicc.openmpi -DWITH_MPI", dict(ranks=2), "OPENBLAS_NUM_THREADS"),
    ("openblas-openmp", "mpicc.openmpi -DWITH_MPI", dict(ranks=2), "OMP_NUM_THREADS"),
    ("openblas-pthread", "gcc -fopenmp", {}, "OPENBLAS_NUM_THREADS")])
@retrying
def test_too_many_threads_name_their_variable(headroom, build, blas, name, compiler, options,
                                              variable):
    if len(os.sched_getaffinity(0)) != 2:
        pytest.skip("the threads are counted for two cores")
    program = build(SHARED.replace("gcc", compiler))

    def crowding(**settings):
        env = {**blas(name), "OMP_NUM_THREADS": 2, "OPENBLAS_NUM_THREADS": 2, **settings}
        return slow(headroom.measure(program, "dgemm", 400, 30, env=env, **options), "threads")

    found = crowding()
    with timing():
        assert [settings_in(finding) for finding in found] == [{variable: "1"}]
    assert options or not crowding(**settings_in(found[0]))


def watch(run, start, columns, calls=lambda sample: True):
    """Registers that show a loop in any column of a wide matrix, and in these of another."""
    wide = random.Random(1)
    first = len(run.tables["loop_streams"])
    run.tables["loop_streams"] += [dict(start), dict(start)]
    for sample, column in enumerate(columns):
        left = 1 + sample % 100
        for stream, at in enumerate([10**6 + wide.randrange(5000), column]):
            run.add("loop_addresses", sample=len(run.tables["loop_samples"]), stream=first + stream,
                    address=8 * (100 * (at + 2) - left), step_bytes=8)
        run.add("loop_samples", **start, sequence=sample, left=left, trips=100,
                moved_on=calls(sample))


def half_in(folder, name, text=MULTIPLY, columns=range(120), file="", **options):
    run = Assembled(folder)
    run.run["sample_period_s"] = 1e-6  # So that chance widens no range.
    watch(run, run.code(name, text, hot=5), columns, **options)
    run.tables["functions"][0].update(file=file)
    run.sample(run.function("rest"), 5)
    return run


def gaining(factor):
    return approx(10 / (5 + 5 / factor), 0.01)


@pytest.mark.parametrize("name, text, factor", [
    ("dgemm_", MULTIPLY, 9), ("cblas_sgemm", MULTIPLY, 18),
    ("dsyrk_", loop("movsd xmm0, [rsi+8*rax]; mulsd xmm0, [rdi+8*rax]; addsd xmm1, xmm0"), 16.2),
    ("dgemm_", loop("vmovupd ymm0, [rsi]; vfmadd231pd ymm2, ymm0, ymm1"), 3)])
def test_a_bundled_copy_is_known_by_its_loops(findings, tmp_path, name, text, factor):
    finding, = slow(findings(half_in(tmp_path, name, text)))
    assert finding["speedup"] == gaining(factor)


def test_range_allows_for_a_faster_lapack_and_for_few_samples(findings, tmp_path):
    run = half_in(tmp_path, "dgemm_")
    run.tables["functions"][1].update(symbol="dlasr_")
    finding, = slow(findings(run))
    assert finding["speedup"] == gaining(9)
    assert finding["speedup_high"] == approx(10 / (5 / 2 + 5 / 28), 0.01)
    run.run["sample_period_s"] = 0.1  # 50 of 100 samples, so two standard errors are a fifth.
    assert slow(findings(run))[0]["speedup_low"] == approx(10 / (10 - 0.8 * 5 / 2), 0.01)


def test_other_functions_with_such_names_are_no_blas(findings, tmp_path):
    run = half_in(tmp_path, "daxpy_", file="linpack.f")
    run.code("dgemm_", "hot: mulsd xmm0, xmm1; call kernel; ret", hot=5)  # It only passes on.
    for name in "dgemm", "dgemm_block_", "sher_", "icopy_":
        run.code(name, MULTIPLY, hot=5)
    assert not slow(findings(run))


@pytest.mark.parametrize("columns, calls, factor, words", [
    ([0, 1] * 60, lambda sample: True, None, "one or two"),
    ([0, 1, 2, 3] * 30, lambda sample: True, 3.3, "many times"),
    ([0] * 40 + list(range(1, 81)), lambda sample: True, 3 / (1 / 1.3 + 2 / 9), "many times"),
    # Each call takes two samples, and fills another column.
    ([sample // 2 for sample in range(120)], lambda sample: sample % 2 == 0, None, "one or two"),
    ([sample // 2 for sample in range(120)], lambda sample: False, 9, "many times"),
    ([], None, None, "does not show their shapes")])
def test_gain_follows_the_thinnest_side(findings, tmp_path, columns, calls, factor, words):
    finding, = slow(findings(half_in(tmp_path, "dgemm_", columns=columns, calls=calls)))
    assert finding["speedup"] == (factor and gaining(factor)) and words in finding["evidence"]
    assert (finding["speedup_low"] > 1) == bool(factor)


@pytest.mark.parametrize("kernel, cpu, core, has_number", [
    ("PRESCOTT", ZEN_3, "Haswell", True), ("ZEN", ZEN_3, None, False),
    ("HASWELL", SKYLAKE_SP, "SkylakeX", False), ("SKYLAKEX", SKYLAKE_SP, None, False)])
def test_kernels_are_held_against_the_cpu(findings, tmp_path, kernel, cpu, core, has_number):
    run = Assembled(tmp_path, cpu)
    run.sample(run.function(f"dgemm_kernel_{kernel}", "/opt/libopenblas.so.0"), 8)
    assert [(settings_in(found), found["speedup"] is not None)
            for found in slow(findings(run))] == (
        [({"OPENBLAS_CORETYPE": core}, has_number)] if core else [])
