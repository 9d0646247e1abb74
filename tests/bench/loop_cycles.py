#!/usr/bin/python3
"""Compare the cycles and vector bounds for data in L1 with measurements of small kernels.

    tests/bench/loop_cycles.py PREFIX

It takes twenty seconds, and wants an otherwise idle machine.
"""

import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "programs/kernels.c"
COMMON = "-O2 -g -march=native -fno-math-errno -falign-loops=64".split()
SCALAR = ["-fno-tree-vectorize"]
VECTOR = ("-ftree-vectorize -mprefer-vector-width=512 -fassociative-math -fno-signed-zeros "
          "-fno-trapping-math").split()
RUNS = 5
CYCLES_TARGET = 0.25
GAIN_TARGET = 0.30


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE).stdout


def build(flags: list[str], program: Path) -> Path:
    output_of("gcc", *COMMON, *flags, SOURCE, "-o", program, "-lm")
    return program


def measured_cycles(program: Path) -> dict[str, float]:
    """The least of several runs, since a guest's core may be shared for seconds on end."""
    least: dict[str, float] = {}
    for _ in range(RUNS):
        for name, cycles in map(str.split, output_of(program).splitlines()):
            least[name] = min(float(cycles), least.get(name, math.inf))
    return least


def summarise(what: str, errors: list[float], target: float) -> bool:
    median = statistics.median(abs(error) for error in errors)
    within = sum(abs(error) <= target for error in errors)
    print(f"{what}: median error {median:.0%}; {within} of {len(errors)} within {target:.0%}")
    return median <= target


def main(prefix: Path, scratch: Path) -> bool:
    headroom, profile = prefix / "bin/headroom", scratch / "kernels.h5"
    scalar_program = build(SCALAR, scratch / "scalar")
    scalar = measured_cycles(scalar_program)
    vector = measured_cycles(build(VECTOR, scratch / "vector"))
    output_of(headroom, "run", "--quiet", "-o", profile, "--", scalar_program)
    report = json.loads(output_of(headroom, "report", "--view=loops", "--format=json", profile))
    loops = {loop["function"]: loop for loop in report["loops"]}

    print("| Kernel | Cycles | Measured | Error | Gain | Measured | Error | Vectorising needs |")
    print("|---|--:|--:|--:|--:|--:|--:|---|")
    cycle_errors, gain_errors = [], []
    for name, cycles in scalar.items():
        loop, gain = loops[name], cycles / vector[name]
        cycle_errors.append(loop["cycles_per_iteration"] / cycles - 1)
        gain_errors.append(loop["fully_vectorised"] / gain - 1)
        print(f"| {name} | {loop['cycles_per_iteration']:.2f} | {cycles:.2f} "
              f"| {cycle_errors[-1]:+.0%} | {loop['fully_vectorised']:.2f} | {gain:.2f} "
              f"| {gain_errors[-1]:+.0%} | {loop['needs']} |")
    print(f"\nModel: {report['loop_metrics']['model']}")
    return all([summarise("Cycles", cycle_errors, CYCLES_TARGET),
                summarise("Gain", gain_errors, GAIN_TARGET)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if main(Path(sys.argv[1]).resolve(), Path(folder)) else 1)
