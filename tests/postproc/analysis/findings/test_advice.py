"""Advice on flags and loops fits the compiler, the CPU, the language and who built the code."""

import re

import pytest

from support.assembled import SKYLAKE_SP, ZEN_3, Assembled, loop
from support.harness import row
from support.swept import KIB, TRIAD, Swept

ICE_LAKE = dict(vendor="GenuineIntel", family=6, model=0x6a, vector_isa="avx512")
EMERALD_RAPIDS = {**ICE_LAKE, "model": 0xcf}
ZEN_5 = dict(vendor="AuthenticAMD", family=26, model=2, vector_isa="avx512")
WIDE = "-mprefer-vector-width=512"
GCC, CLANG = "GNU C17 12.2.0", "Debian clang version 14.0.6 /usr/bin/clang"
IFORT = "Intel(R) Fortran Intel(R) 64 Compiler Classic, Version 2021.13.1"
SCALAR = loop("vmovsd xmm0, [rsi+8*rax]; vmulsd xmm0, xmm0, xmm1; vaddsd xmm0, xmm0, xmm2;"
              "vdivsd xmm0, xmm0, xmm3; vmovsd [rdi+8*rax], xmm0")
NARROW = ("top: hot: vmovupd ymm0, [rsi+rax]; " + "vmulpd ymm0, ymm0, ymm1; " * 8 +
          "vmovupd [rdi+rax], ymm0; add rax, 32; cmp rax, rcx; jne top; ret")
SUM = loop("vmovsd xmm0, [rsi+8*rax]; vaddsd xmm2, xmm2, xmm0")
STRIDED = loop("vmovsd xmm0, [rsi]; vmulsd xmm0, xmm0, xmm1; vmovsd [rsi], xmm0; add rsi, 800")
CHAIN = loop("vmulsd xmm0, xmm0, xmm1; vaddsd xmm0, xmm0, [rsi+8*rax]; vmovsd [rdi+8*rax], xmm0")


def flags_in(text):
    return list(dict.fromkeys(re.findall(r"(?<![\w`-])-[A-Za-z][\w=:.-]*\w", text)))


def built(folder, cpu, producer, text=SCALAR, file="a.c", program="/opt/app"):
    run = Assembled(folder, cpu)
    run.program = program
    run.add("sources", module=run.module(), file=file, producer=producer)
    start = run.code("kernel", text, hot=9)
    run.tables["functions"][0].update(source=0, file=file)
    run.add("code_lines", **start, line=1, file=file)
    return run


@pytest.mark.parametrize("cpu, targets", [
    (ZEN_3, {GCC: "-march=znver3", "GNU C17 10.2.1": "-march=znver2", IFORT: "-march=core-avx2",
             "GNU C 4.8.5": "-march=haswell", "mycc 1.0": "-march=native",
             "nvfortran 24.5-1": "-tp=zen3", "pgf90 19.10-0": "-tp=haswell"}),
    (ZEN_5, {GCC: "-march=x86-64-v4", "GNU C17 13.2.0": "-march=znver4",
             "GNU Fortran2008 14.2.0": "-march=znver5",
             "GNU C++14 8.5.0 20210514 (Red Hat 8.5.0-4)": f"-march=skylake-avx512 {WIDE}",
             CLANG: f"-march=x86-64-v4 {WIDE}",
             "AMD clang version 17.0.6 (CLANG: AOCC_5.0.0-Build#1377)": "-march=znver5",
             IFORT: "-march=skylake-avx512 -qopt-zmm-usage=high",
             "nvfortran 24.5-1": "-tp=zen4 -Mvect=simd:512"}),
    (EMERALD_RAPIDS, {GCC: f"-march=sapphirerapids {WIDE}",
                      "GNU C17 13.1.0": f"-march=emeraldrapids {WIDE}",
                      "Intel(R) Fortran 24.0-1652": "-xCORE-AVX512 -qopt-zmm-usage=high"}),
    ({**ICE_LAKE, "vector_isa": "avx2"}, {GCC: "-march=native"})])  # A guest without AVX-512.
def test_target_is_one_that_the_compiler_knows(report, tmp_path, cpu, targets):
    run = Assembled(tmp_path, cpu)
    for index, compiler in enumerate(targets):
        run.add("sources", module=run.module(), file=f"{index}.c", producer=f"{compiler} -g -O2")
        run.sample(run.function(f"f{index}", source=index), 1)
    assert {source["compiler"]: source["missing"] for source in report(run)["sources"]} == {
        compiler.split(" /")[0]: flags for compiler, flags in targets.items()}


def test_other_vendors_flags_are_not_advised_twice(report, tmp_path):
    run = Assembled(tmp_path, ICE_LAKE)
    for index, producer in enumerate([
            "nvfortran 24.5-1 -O3 -tp=skylake -Mvect=simd:512", "nvc 24.5-1 -O3 -tp icelake",
            "Intel(R) Fortran 24.0-1652 -O3 -xCORE-AVX512 -qopt-zmm-usage=high"]):
        run.add("sources", module=run.module(), file=f"{index}.c", producer=producer)
        run.sample(run.function(f"f{index}", source=index), 1)
    assert [bool(source["missing"]) for source in report(run)["sources"]] == [False] * 3


def test_different_nodes_get_what_all_of_them_have(report, tmp_path):
    run = built(tmp_path, ICE_LAKE, f"{GCC} -g -O3")
    run.add("machines", machine=2, **ZEN_3)
    assert flags_in(row(report(run)["findings"], kind="target")["advice"]) == ["-march=x86-64-v3"]


@pytest.mark.parametrize("cpu, producer, text, file, flags, words", [
    (ICE_LAKE, f"{GCC} -march=icelake-server -mtune=icelake-server -O3", NARROW, "a.c", [WIDE],
     "256 of the 512 bits"),
    (SKYLAKE_SP, f"{CLANG} -O2 -march=native", NARROW, "a.c", [WIDE], "lowers its clock"),
    (ZEN_3, f"{GCC} -march=znver3 -O2", SCALAR, "a.c", ["-O3"], "only the simplest loops"),
    (ZEN_3, "GNU C17 11.3.0 -O2", SCALAR, "a.c", ["-O3", "-march=znver3"], "vectorises nothing"),
    (ZEN_3, f"{GCC} -march=znver3 -O3 -fno-tree-vectorize", SCALAR, "a.c", ["-ftree-vectorize"],
     "built with -fno-tree-vectorize"),
    (ZEN_3, f"{GCC} -march=znver3 -O3", SUM, "a.c", ["-ffast-math", "-fopenmp-simd"],
     "last digits"),
    (ZEN_3, f"{GCC} -march=znver3 -O3 -fopenmp", SUM, "a.f90", ["-ffast-math"],
     "!$omp simd reduction"),
    (ZEN_3, f"{GCC} -march=znver3 -O3", SCALAR, "a.cpp", ["-fopenmp-simd", "-fopt-info-vec-missed"],
     "__restrict"),
    (ZEN_3, f"{GCC} -march=znver3 -O3", STRIDED, "a.c", [], "last index"),
    (ZEN_3, f"{GCC} -march=znver3 -O3", STRIDED, "a.f90", [], "first index"),
    (ZEN_3, f"{GCC} -march=znver3 -O3", CHAIN, "a.c", [], "a result of the one before")])
def test_loop_is_told_only_what_it_lacks(report, tmp_path, cpu, producer, text, file, flags, words):
    finding = row(report(built(tmp_path, cpu, producer, text, file))["findings"],
                  kind="vectorise_loop")
    assert flags_in(finding["advice"]) == flags
    assert words in f"{finding['evidence']} {finding['advice']}"


def test_headline_omits_nothing_for_a_check_that_repeats_the_loops_advice(report, tmp_path):
    run = Swept(tmp_path)
    run.add("sources", module=run.module(), file="a.c", producer=f"{GCC} -g -O2")
    run.sweep("triad", TRIAD, 9, 4 * KIB)
    function = run.tables["functions"][0]
    function.update(source=0, file="a.c")
    run.add("code_lines", module=function["module"], offset=function["offset"], line=1, file="a.c")
    result = report(run)
    assert row(result["findings"], kind="vectorise_loop")["speedup"] > 1
    assert row(result["findings"], kind="target") and not result["run"]["possible_speedup_omits"]


@pytest.mark.parametrize("program, words", [
    ("/usr/bin/pw.x", "debug symbols"), ("/home/me/miniforge3/envs/qe/bin/pw.x", "conda"),
    (f"/sw/linux-zen3/gcc-12.2.0/qe-7.2-{'a2' * 16}/bin/pw.x", "build_type=RelWithDebInfo"),
    ("/usr/local/bin/pw.x", "Rebuild"), ("/home/me/conda-tests/bin/pw.x", "Rebuild")])
def test_packaged_code_is_not_told_to_rebuild(report, tmp_path, program, words):
    findings = report(built(tmp_path, ZEN_3, "GCC: (Debian 12.2.0-14) 12.2.0", file="",
                            program=program))["findings"]
    finding = row(findings, kind="debug_information")
    assert words in finding["evidence"] + finding["advice"]
    if words != "Rebuild":
        assert finding == findings[-1] and findings[0]["kind"] == "healthy"
        assert not any("ebuild" in other["advice"] for other in findings)


@pytest.mark.parametrize("command, kernel", [
    ("gcc -g -O2 followed.c", "horner"), ("gcc -g -O2 followed.c", "squares"),
    ("gcc -g -O3 -march=native -fno-tree-vectorize followed.c", "horner"),
    ("gcc -g -O3 -march=native -mprefer-vector-width=128 followed.c", "horner"),
    ("gcc -g -O3 followed.c", "roots"), ("gfortran -g -O2 followed.f90", ""),
    ("clang -g -grecord-command-line -O2 followed.c", "squares"),
    ("clang -g -grecord-command-line -O2 -fno-vectorize followed.c", "horner")])
def test_following_the_flags_vectorises_the_loop(headroom, build, command, kernel):
    def rebuilds(report):
        return {finding["kind"]: flags_in(found.group(1)) for finding in report["findings"]
                if (found := re.search(r"Rebuild \S+ with (.*?) after", finding["advice"]))}

    advised = rebuilds(headroom.measure(build(f"{command} -lm"), kernel))
    flags = advised.get("vectorise_loop")
    if not flags and kernel == "roots":
        pytest.skip("on this CPU, square roots gain too little from vectors to be advised")
    assert not set(flags) & set(command.split())
    after = headroom.measure(build(f"{command} {' '.join(flags)} -lm"), kernel)
    assert after["loops"][0]["vector_share"] > 0.9
    assert after["loops"][0]["vector_bits"] == after["loop_metrics"]["vector_bits"]
    assert not rebuilds(after)
