#!/usr/bin/python3
"""Compare each kernel's `expected_gain` with what its vector build gains.

    tests/bench/loop_accuracy.py PREFIX [--keep DIR] [CASE...]

Prints the table of docs/loops.md. A CASE is the start of a name in its first column. All take four
minutes, and want an otherwise idle machine. With --keep, profiles and timings stay in DIR and are
used again, so that a changed model can be tried in seconds.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
WIDEST = "-O3 -march=native -mprefer-vector-width=512"
SCALAR = "-O3 -march=native -fno-tree-vectorize"
FLOAT = "gcc -DREAL=float"
FORTRAN = "gfortran -fno-inline"
OPENMP = "gcc -fopenmp"
PAIRS = 3
MEDIAN_TARGET = 0.25


@dataclass
class Case:
    name: str
    arguments: str  # Kernel, KiB in each array, and millions of elements.
    compiler: str = "gcc"
    before: str = SCALAR
    after: str = WIDEST


CASES = [
    Case("axpy, small", "axpy 8 1500"),
    Case("axpy, large", "axpy 200000 800"),
    Case("float axpy, small", "axpy 8 1500", FLOAT),
    Case("float axpy, middling", "axpy 128 1500", FLOAT),
    Case("float product, large", "product 100000 1000", FLOAT),
    Case("reverse, middling", "reverse 100 1500"),
    Case("reverse, large", "reverse 130000 600"),
    Case("nine streams, middling", "streams 32 600"),
    Case("nine streams, large", "streams 50000 250"),
    Case("dot, small", "dot 8 1200", after=f"{WIDEST} -ffast-math"),
    Case("dot, large", "dot 200000 800", after=f"{WIDEST} -ffast-math"),
    Case("divide, small", "divide 8 700"),
    Case("divide, large", "divide 130000 500"),
    Case("sqrt, small", "norm 8 400", after=f"{WIDEST} -fno-math-errno"),
    Case("series, large", "series 200000 300"),
    Case("jacobi, middling", "jacobi 160 1000"),
    Case("jacobi, large", "jacobi 200000 700"),
    Case("tiled, large", "tiled 130000 1200"),
    Case("rows of six, small", "short_rows 6 1000"),
    Case("product, L3", "product 1500 1000"),
    Case("-O1 product, small", "product 6 1200", before="-O1"),
    Case("-O2 series, small", "series 8 250", before="-O2"),
    Case("SSE product, small", "product 6 2000", before="-O3"),
    Case("SSE product, large", "product 100000 500", before="-O3"),
    Case("AVX series, small", "series 8 1200", before="-O3 -march=haswell"),
    Case("clang product, middling", "product 64 1200", "clang", f"{SCALAR} -fno-slp-vectorize"),
    Case("clang series, large", "series 200000 300", "clang", f"{SCALAR} -fno-slp-vectorize"),
    Case("Fortran relax, small", "relax 8 1500", FORTRAN),
    Case("Fortran relax, large", "relax 200000 800", FORTRAN),
    Case("Fortran heat, large", "heat 200000 500", FORTRAN),
    Case("OpenMP product, middling", "product 256 2000", OPENMP),
    Case("OpenMP product, large", "product 100000 900", OPENMP),
    Case("OpenMP series, large", "series 200000 600", OPENMP),
]


def output_of(folder: Path, *command: object) -> str:
    return subprocess.run([str(word) for word in command], cwd=folder, check=True, text=True,
                          env={**os.environ, "OMP_NUM_THREADS": "2"}, stdout=subprocess.PIPE).stdout


def build(compiler: str, flags: str, folder: Path) -> Path:
    program = folder / "".join(filter(str.isalnum, compiler + flags))
    source = PROGRAMS / ("arrays.f90" if compiler == FORTRAN else "arrays.c")
    if not program.exists():
        output_of(folder, *compiler.split(), *flags.split(), "-g", source, "-o", program, "-lm")
    return program


def measure(case: Case, headroom: Path, profile: Path) -> float:
    """Writes the profile, and returns the gain."""
    folder, arguments = profile.parent, case.arguments.split()
    programs = [build(case.compiler, flags, folder) for flags in (case.before, case.after)]
    if not profile.exists():
        output_of(folder, headroom, "run", "-q", "-o", profile, "--", programs[0], *arguments)
    kept = profile.with_suffix(".gain")
    if not kept.exists():
        pairs = [[float(output_of(folder, program, *arguments).split()[-1]) for program in programs]
                 for _ in range(PAIRS)]
        kept.write_text(str(statistics.median(before / after for before, after in pairs)))
    return float(kept.read_text())


def hottest_loop(headroom: Path, profile: Path) -> dict[str, Any]:
    report = output_of(profile.parent, headroom, "report", "--view=loops", "--format=json", profile)
    loop: dict[str, Any] = json.loads(report)["loops"][0]
    return loop


def main(headroom: Path, cases: list[Case], folder: Path) -> bool:
    print("| Kernel | Data in | Expected | Range | Measured | Error | Bound for L1 |")
    print("|---|---|--:|--:|--:|--:|--:|")
    errors: list[float] = []
    within = 0
    for case in cases:
        profile = folder / ("".join(filter(str.isalnum, case.name)) + ".h5")
        measured = measure(case, headroom, profile)
        loop = hottest_loop(headroom, profile)
        gain, low, high = (loop[f"expected_gain{end}"] for end in ("", "_low", "_high"))
        figures = f"none | | {measured:.2f} |"
        if gain:
            errors.append(abs(gain / measured - 1))
            within += low / 1.05 <= measured <= high * 1.05
            figures = (f"{gain:.2f} | {low:.1f}–{high:.1f} | {measured:.2f} "
                       f"| {gain / measured - 1:+.0%}")
        print(f"| {case.name} | {loop['data_in'] or ''} | {figures} "
              f"| {loop['fully_vectorised']:.1f} |", flush=True)
    median = statistics.median(errors or [float("inf")])
    print(f"\n{len(errors)} of {len(cases)} have a number. The median error is {median:.0%}, and "
          f"{within} are in their range, give or take 5%.")
    return median <= MEDIAN_TARGET


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("cases", nargs="*")
    options = parser.parse_intermixed_args()
    chosen = [case for case in CASES if case.name.startswith(tuple(options.cases or [""]))]
    with tempfile.TemporaryDirectory() as scratch:
        where = (options.keep or Path(scratch)).resolve()
        where.mkdir(parents=True, exist_ok=True)
        sys.exit(0 if main(options.prefix.resolve() / "bin/headroom", chosen, where) else 1)
