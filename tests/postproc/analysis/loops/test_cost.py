"""Cycles, what-ifs and metrics of loops whose instructions and samples are chosen."""

import json

import pytest
from pytest import approx

from support.assembled import SKYLAKE_SP, ZEN_3, Assembled, loop
from support.harness import Headroom, row

WHAT_IFS = ["no_scalar_integer", "fp_vectorised", "fully_vectorised", "only_fp_arithmetic"]
DIVIDE = "vmovsd xmm0, [rsi+8*rax]; vdivsd xmm0, xmm0, xmm1; vmovsd [rdi+8*rax], xmm0"
BODIES = {
    "chain": "vmulsd xmm0, xmm0, xmm1; vaddsd xmm0, xmm0, xmm2",
    "sum": "vaddsd xmm0, xmm0, [rsi+8*rax]",
    "old_sum": "addss xmm0, [rsi+4*rax]",
    "dot": "vmovsd xmm1, [rsi+8*rax]; vfmadd231sd xmm0, xmm1, [rdx+8*rax]",
    "horner": "vfmadd213sd xmm0, xmm1, [rdx+8*rax]",
    "prefix_sum": "vaddsd xmm0, xmm0, [rsi+8*rax]; vmovsd [rdi+8*rax], xmm0",
    "through_memory": "vmulsd xmm0, xmm1, [rdi+8*rax-8]; vmovsd [rdi+8*rax], xmm0",
    "reads_ahead": "vmulsd xmm0, xmm1, [rdi+8*rax+8]; vmovsd [rdi+8*rax], xmm0",
    "divide": DIVIDE,
    "wide": "lea rdx, [4*rax]; vmulpd ymm0, ymm1, [rsi+8*rdx]; vmovupd [rdi+8*rdx], ymm0",
    "indexing": "imul rdx, rdx; add rdx, 1; imul rdx, rdx; vaddsd xmm0, xmm1, xmm2",
    "loads": "; ".join(f"vmovsd xmm{i}, [rsi+8*rax+{4096 * i}]" for i in range(12))
             + "; vmulsd xmm0, xmm0, xmm1",
    "strides": "vmovsd xmm0, [rsp]; vmovsd xmm1, [rsi+8*rax]; vmovsd xmm2, [r8]; add r8, 24;"
               "vmovsd xmm3, [r9]; add r9, r10; mov edx, [rdi+4*rax]; vmovsd xmm4, [r11+8*rdx]",
    "chase": "mov rsi, [rsi]",
    "integers": "mov edx, [rsi+4*rax]; add edx, 5; mov [rdi+4*rax], edx",
}


@pytest.fixture(scope="module")
def loops(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bodies")
    run = Assembled(folder)
    for name, body in BODIES.items():
        run.code(name, loop(body), hot=1)
    report = json.loads(run.report(Headroom(prefix, folder)))
    assert report["loop_metrics"]["model"] == "znver3"
    return {found["function"]: found for found in report["loops"]}


@pytest.fixture
def analysed(headroom):
    return lambda run, **options: json.loads(run.report(headroom, **options))


def test_a_chain_takes_its_latency(loops):
    # AMD's optimisation guide gives Zen 3 three cycles to add and to multiply.
    assert loops["chain"]["cycles_per_iteration"] == approx(6, rel=0.03)
    assert loops["sum"]["cycles_per_iteration"] == approx(3, rel=0.03)
    assert loops["chain"]["bottleneck"] == "dependencies"


def test_the_busiest_unit_is_the_bottleneck(loops):
    assert loops["divide"]["bottleneck"] == "division"
    assert loops["loads"]["bottleneck"] == "loads, stores"
    assert loops["loads"]["busiest_unit"].startswith("Zn3")
    assert loops["loads"]["cycles_per_iteration"] == approx(6, rel=0.1)


@pytest.mark.parametrize("name, needs", [
    ("chain", "a dependency broken"), ("horner", "a dependency broken"),
    ("prefix_sum", "a dependency broken"), ("through_memory", "a dependency broken"),
    ("chase", "a dependency broken, contiguous data"), ("strides", "contiguous data"),
    ("sum", "-ffast-math"), ("dot", "-ffast-math"), ("old_sum", "-ffast-math, -march=native"),
    ("reads_ahead", ""), ("divide", ""), ("integers", "")])
def test_what_vectorising_needs(loops, name, needs):
    assert loops[name]["needs"] == needs


def test_vectors_gain_their_lanes(loops):
    assert loops["divide"]["fully_vectorised"] == approx(4, rel=0.05)
    assert loops["divide"]["fp_vectorised"] > 2
    assert loops["old_sum"]["fully_vectorised"] == approx(8, rel=0.05)
    assert loops["integers"]["fully_vectorised"] == approx(8, rel=0.05)
    assert loops["wide"]["fully_vectorised"] == loops["wide"]["fp_vectorised"] == 1


def test_loads_stay_scalar_unless_fully_vectorised(loops):
    assert loops["loads"]["fp_vectorised"] < 1.1
    assert loops["loads"]["fully_vectorised"] == approx(4, rel=0.1)
    assert loops["loads"]["only_fp_arithmetic"] > 5


def test_dropping_work_gains_only_where_it_limits(loops):
    assert loops["indexing"]["no_scalar_integer"] == approx(7, rel=0.05)
    for name in "chain", "sum", "divide", "integers":
        assert loops[name]["no_scalar_integer"] == loops[name]["only_fp_arithmetic"] == 1, name


def test_widths_flops_bytes_and_strides(loops):
    keys = "vector_bits", "vector_share", "flops_per_iteration", "bytes_loaded", "bytes_stored"
    assert [loops["wide"][key] for key in keys] == [256, 1, 4, 32, 32]
    assert [loops["dot"][key] for key in keys] == [64, 0, 2, 16, 0]
    assert loops["strides"]["strides"] == dict(zero=1, unit=2, constant=1, unknown=1, indirect=1)
    assert loops["strides"]["array_access_efficiency"] == approx((3 + 0.75 + 0.5) / 6)


def test_speedups_follow_from_the_gains(analysed, tmp_path):
    run = Assembled(tmp_path)
    for name, seconds in ("big", 5), ("middle", 2), ("small", 0.5):
        run.code(name, loop(DIVIDE), hot=seconds)
    run.code("straight", "hot: ret", hot=1)
    run.sample(run.function("without_code"), 0.5)
    run.sample(run.function("memcpy", module="/lib/libc.so.6"), 1)
    report = analysed(run)
    metrics, ratio = report["loop_metrics"], report["loops"][0]["fully_vectorised"]
    assert metrics["time_in_loops"] == metrics["time_in_innermost_loops"] == approx(0.75)
    assert metrics["time_not_analysed"] == approx(0.05)
    assert metrics["user_code_analysed"] == approx(8.5 / 9)
    curve = [1 / (1 - coverage * (1 - 1 / ratio)) for coverage in (0.5, 0.7, 0.75)]
    assert metrics["fully_vectorised"]["curve"] == approx(curve)
    assert metrics["fully_vectorised"]["speedup"] == approx(curve[-1])
    assert metrics["fully_vectorised"]["loops_to_80"] == 2
    assert metrics["no_scalar_integer"] == dict(speedup=1, loops_to_80=0, curve=[])
    assert metrics["perfect_flow_complexity"] == metrics["array_access_efficiency"] == 1
    bins = report["loop_profiles"]
    assert row(bins, bin="8% or more")["coverage"] == approx(0.7)
    assert row(bins, bin="4-8%")["loops"] == 1
    assert row(bins, profile="iterations", bin="over 128")["loops"] is None


def test_the_sampled_path_is_costed(analysed, tmp_path):
    run = Assembled(tmp_path)
    run.code("branching", "top: test r8, r8; je a; .rept 9; vsqrtsd xmm3, xmm3, xmm3; .endr;"
             "a: test r9, r9; je b; hot: vmulsd xmm0, xmm0, xmm1; vaddsd xmm0, xmm0, xmm2;"
             "b: add rax, 1; cmp rax, rcx; jne top; ret", hot=1)
    run.code("straight", loop(DIVIDE), hot=1)
    report = analysed(run)
    found = row(report["loops"], function="branching")
    assert (found["paths"], found["flops_per_iteration"]) == (4, 2)
    assert found["cycles_per_iteration"] == approx(6, rel=0.05)
    assert report["loop_metrics"]["perfect_flow_complexity"] == approx(
        1 / (1 - 0.5 * (1 - 1 / found["fully_vectorised"])))
    assert row(report["loop_profiles"], profile="paths", bin="3-4")["coverage"] == 0.5


def test_coverage_leaves_out_inner_loops(analysed, tmp_path):
    run = Assembled(tmp_path)
    run.code("nest", "outer: xor eax, eax; inner: add rax, 1; cmp rax, rcx; jne inner;"
             "after: dec rdx; jne outer; ret", inner=3, after=1)
    report = analysed(run)
    assert [(found["level"], found["coverage"], found["inclusive_coverage"])
            for found in report["loops"]] == [("innermost", 0.75, 0.75), ("outermost", 0.25, 1)]
    assert report["loop_metrics"]["time_in_innermost_loops"] == 0.75


def test_two_loops_with_one_top_are_a_nest(analysed, tmp_path):
    run = Assembled(tmp_path)
    run.code("chunks", "top: vaddsd xmm0, xmm1, [rsi+8*rax]; add rax, 1; cmp rax, rcx; jne top;"
             "next: add rax, r8; lea rcx, [rax+1024]; cmp rax, rdx; jl top; ret", top=3, next=1)
    inner, outer = analysed(run)["loops"]
    assert (inner["level"], inner["paths"], inner["strides"]["unit"]) == ("innermost", 1, 1)
    assert (outer["level"], outer["coverage"]) == ("outermost", 0.25)


def test_a_loop_with_two_entries_is_found(analysed, tmp_path):
    run = Assembled(tmp_path)
    run.code("tangled", "test rdi, rdi; je b; a: add rax, 1; b: dec rdx; jne a; ret", a=1, b=1)
    assert row(analysed(run)["loops"])["coverage"] == 1


def test_a_serial_loop_is_timed_on_its_own_thread(analysed, tmp_path):
    run = Assembled(tmp_path, threads=3)
    shared = run.code("parallel", loop(DIVIDE), hot=2)
    run.sample(shared, 3, thread=1)
    run.sample(shared, 2, thread=2)
    run.code("serial", loop(DIVIDE), hot=4)
    assert [(found["function"], found["busiest_thread_s"]) for found in analysed(run)["loops"]] == [
        ("parallel", 3), ("serial", 4)]


AVX_512 = ("lea rdx, [8*rax]; vmovupd zmm1{k1}{z}, [rsi+8*rdx]; kxnorw k2, k0, k0;"
           "vgatherdpd zmm3{k2}, [rdi+8*ymm4]; vaddpd zmm2, zmm1, zmm3, {rn-sae};"
           "vfmadd231pd zmm20, zmm2, [rsp]{1to8}")


def test_avx_512(analysed, tmp_path):
    run = Assembled(tmp_path, SKYLAKE_SP)
    run.code("widest", loop(AVX_512), hot=1)
    run.code("sum", loop(BODIES["sum"]), hot=1)
    report = analysed(run)
    widest = row(report["loops"], function="widest")
    assert (widest["vector_bits"], widest["flops_per_iteration"]) == (512, 24)
    assert widest["strides"]["indirect"] == 1 and widest["cycles_per_iteration"] >= 4
    assert row(report["loops"], function="sum")["fully_vectorised"] == approx(8, rel=0.05)
    assert report["loop_metrics"]["model"] == "skylake-avx512"


def test_a_loop_that_the_model_cannot_run_spoils_no_other(analysed, tmp_path):
    run = Assembled(tmp_path)
    run.code("foreign", loop(AVX_512), hot=1)
    run.code("chain", loop("nop; " + BODIES["chain"]), hot=3)
    report = analysed(run)
    assert row(report["loops"], function="foreign")["cycles_per_iteration"] is None
    assert row(report["loops"], function="chain")["cycles_per_iteration"] == approx(6, rel=0.03)
    assert report["loop_metrics"]["time_not_analysed"] == 0.25


def test_an_unknown_cpu_is_assumed_to_be_a_like_one(headroom, tmp_path):
    run = Assembled(tmp_path, {**ZEN_3, "family": 99})
    run.code("chain", loop(BODIES["chain"]), hot=1)
    text = " ".join(run.report(headroom, arguments=[]).split())
    assert "no model of this CPU (Test CPU)" in text and "znver3 is assumed" in text
    assert "bounds for data in L1" in text and "dependency" in text


@pytest.mark.parametrize("tool, reason", [(None, "llvm-mca is not on the PATH"),
                                          ("echo no licence >&2; exit 1", "no licence")])
def test_without_llvm_the_structure_remains(analysed, tmp_path, tool, reason):
    if tool:
        (tmp_path / "llvm-mca").write_text(f"#!/bin/sh\n{tool}\n")
        (tmp_path / "llvm-mca").chmod(0o755)
    run = Assembled(tmp_path)
    run.code("dot", loop(BODIES["dot"]), hot=1)
    report = analysed(run, env={"PATH": tmp_path})
    found = row(report["loops"], coverage=1, paths=1, flops_per_iteration=2, needs="-ffast-math")
    assert found["cycles_per_iteration"] is None
    assert [report["loop_metrics"][key]["speedup"] for key in WHAT_IFS] == [None] * 4
    assert reason in json.dumps(report["not_measured"])


def test_other_views_do_not_run_llvm(headroom, tmp_path):
    (tmp_path / "llvm-mca").write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    (tmp_path / "llvm-mca").chmod(0o755)
    run = Assembled(tmp_path)
    run.code("dot", loop(BODIES["dot"]), hot=1)
    profile = run.write(tmp_path / "run.h5")
    for view in "functions", "counts", "ranks", "loops":
        headroom("report", "--view", view, profile, env={"PATH": tmp_path})
        assert (tmp_path / "ran").exists() == (view == "loops")


def test_another_architecture_is_not_decoded(analysed, tmp_path):
    run = Assembled(tmp_path, {**ZEN_3, "architecture": "aarch64"})
    run.code("dot", loop(BODIES["dot"]), hot=1)
    report = analysed(run)
    assert report["loops"] == [] and report["loop_metrics"]["time_in_loops"] is None
    assert "only in x86-64" in json.dumps(report["not_measured"])
