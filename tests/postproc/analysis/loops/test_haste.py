"""Which loops a job's closing line has time for."""

import json
import os

import pytest

from support.assembled import Assembled, loop

SCALAR = "vmovsd xmm0, [rsi+8*rax+{0}]; vdivsd xmm0, xmm0, xmm1; vmovsd [rdi+8*rax+{0}], xmm0"
LEFT = "or more, as loops are left to the report. First finding so far: "


def profile_of(folder, loops=1, padding=0, window_s=10, useful_s=(10, 5)):
    run = Assembled(folder, threads=2)
    run.tables["ranks"].clear()
    run.tables["threads"].clear()
    scale = window_s / 10
    run.rank(window_s=window_s, threads=[
        dict(useful_s=scale * each, omp_imbalance_s=scale * (10 - each)) for each in useful_s])
    text = "; ".join(loop(SCALAR.format(64 * i)).replace("top", f"top{i}").replace("hot", f"hot{i}")
                     .removesuffix("; ret") for i in range(loops))
    run.code("kernel", f"{text}; ret; .skip {padding}, 0xcc",
             **{f"hot{i}": window_s / loops for i in range(loops)})
    return run.write(folder / "a.h5")


@pytest.mark.parametrize("program", [dict(), dict(loops=20, window_s=100)])
def test_with_time_for_the_loops_the_line_has_the_figure_of_the_report(headroom, tmp_path, program):
    profile = profile_of(tmp_path, **program)
    line = headroom("--headline", profile).stdout
    report = json.loads(headroom("report", "--format=json", profile).stdout)
    figure = float(line.split()[2].rstrip("x."))
    assert figure == pytest.approx(report["run"]["possible_speedup"], abs=0.0051)
    assert line.endswith(f"First finding: {report['findings'][0]['title']}\n")
    assert "left to the report" not in line and "llvm-mca" not in line
    # One hot loop has a finding of its own, which takes its cycles and its what-if to make.
    assert ("or more, as 1 finding has no number" in line) == (not program)


@pytest.mark.parametrize("program", [dict(loops=20), dict(padding=100000)])
def test_a_short_run_of_a_large_program_does_not_wait_for_llvm(headroom, tmp_path, program):
    (tmp_path / "llvm-mca").write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    (tmp_path / "llvm-mca").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    line = headroom("--headline", profile_of(tmp_path, **program), env=env).stdout
    assert line.startswith("possible speedup 1.33x") and LEFT in line
    balanced = profile_of(tmp_path, useful_s=(10, 10), **program)
    assert headroom("--headline", balanced, env=env, status=2).stdout == ""
    assert not (tmp_path / "ran").exists()
