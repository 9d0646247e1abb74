#!/usr/bin/python3
"""Compare the speedup predicted from a flawed run alone with what its fix really gains.

    tests/bench/predictions.py PREFIX [PAIR...]

Prints the tables of docs/waits.md and, for the names that start with worth, of docs/calls.md. It
takes six minutes, and wants two otherwise idle cores.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
RUNS = 5
ENVIRONMENT = {**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
               "OMPI_MCA_pml": "ob1", "OMP_PLACES": "threads", "OMP_PROC_BIND": "close"}

# A slab of liquid that fills the lower 60% of its box, so that one rank has five times the atoms.
LAMMPS_INPUT = """
units lj
processors 2 1 1
boundary f p p
lattice fcc 0.8442
region box block 0 40 0 10 0 10
create_box 1 box
region slab block 0.5 24 INF INF INF INF
create_atoms 1 region slab
mass 1 1.0
velocity all create 0.7 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify every 20 delay 0 check no
fix 1 all nve
fix 2 all wall/reflect xlo EDGE xhi EDGE
if "${version} == fixed" then "balance 1.0 shift x 20 1.0"
run 300
"""


@dataclass
class Pair:
    name: str
    fix: str
    speedup: str
    ranks: int = 2
    tolerance: float = 0.05


PAIRS = [
    Pair("rank-imbalance", "Rows dealt out in turn", "balanced_ranks"),
    Pair("moving-imbalance", "Each step balanced", "balanced_ranks"),
    Pair("pipeline", "A message for each row", "balanced_ranks"),
    Pair("thread-imbalance", "`schedule(static,1)`", "balanced_threads", ranks=1),
    Pair("serial-code", "The serial loop made parallel", "parallel_serial_code", ranks=1),
    Pair("lammps", "Its `balance` command", "balanced_ranks", tolerance=0.15),
]


@dataclass
class Removal:
    """A pattern of worth.c, and the functions that it is run without."""
    pattern: str
    functions: list[str]
    ranks: int = 2


REMOVALS = {
    "worth-one-phase": Removal("one-phase", ["on_slow", "small_on_slow", "on_fast", "common"]),
    "worth-two-phases": Removal("two-phases", ["on_slow", "on_fast"]),
    "worth-threads": Removal("threads", ["on_slow", "on_fast"], ranks=1),
    "worth-rotating": Removal("rotating", ["on_slow", "on_fast"]),
}
WORTH_TOLERANCE = 0.05


def output_of(command: list[str], folder: Path, threads: int = 1) -> str:
    return subprocess.run(command, cwd=folder, env={**ENVIRONMENT, "OMP_NUM_THREADS": str(threads)},
                          check=True, capture_output=True, text=True).stdout


def seconds_of(command: list[str], ranks: int, folder: Path) -> float:
    """Run a program, and return the time that it gives for its own main loop."""
    launcher = ["mpirun", "-n", str(ranks), "--bind-to", "core" if ranks > 1 else "none"]
    printed = output_of([*launcher, *command], folder, threads=2 // ranks)
    return float(re.findall(r"Loop time of (\S+)", printed)[-1])


def measure(program: Callable[[str], list[str]], versions: list[str], ranks: int, headroom: str,
            folder: Path) -> tuple[Any, list[float]]:
    """The report of the first version, and the speedup of each other one over it.

    Other work on the machine only adds time, so the quickest run of each kind is used."""
    profiled, seconds = [], []
    for run in range(RUNS):
        profile = folder / f"run{run}.h5"
        profile.unlink(missing_ok=True)
        wrapper = [headroom, "run", "-o", str(profile), "--"]
        profiled.append((seconds_of([*wrapper, *program(versions[0])], ranks, folder), profile))
        seconds.append([seconds_of(program(version), ranks, folder) for version in versions])
    first, *others = map(min, zip(*seconds))
    report = output_of([headroom, "report", "-f", "json", str(min(profiled)[1])], folder)
    return json.loads(report), [first / other for other in others]


def compare(pair: Pair, headroom: str, folder: Path) -> bool:
    def program(version: str) -> list[str]:
        if pair.name == "lammps":
            return ["lmp", "-in", "in.slab", "-log", "none", "-var", "version", version]
        return ["./pairs", pair.name, version]

    report, (measured,) = measure(program, ["flawed", "fixed"], pair.ranks, headroom, folder)
    predicted = report["speedups"][pair.speedup]
    error = predicted / measured - 1
    print(f"| {pair.name} | {pair.fix} | `{pair.speedup}` | {predicted:.2f} | {measured:.2f} "
          f"| {error:+.1%} | {pair.tolerance:.0%} |", flush=True)
    return bool(abs(error) <= pair.tolerance)


def compare_worth(removal: Removal, headroom: str, folder: Path) -> bool:
    """A range is as far off as its nearest point."""
    report, speedups = measure(lambda without: ["./worth", removal.pattern, without],
                               ["none", *removal.functions], removal.ranks, headroom, folder)
    errors = []
    for name, measured in zip(removal.functions, speedups):
        row = next(row for row in report["functions"] if row["name"] == name)
        predicted = row["worth"] or min(max(measured, row["worth_low"]), row["worth_high"])
        errors.append(predicted / measured - 1)
        print(f"| {removal.pattern} | `{name}` | {row['worth_text']} | {measured:.2f}× "
              f"| {errors[-1]:+.1%} |", flush=True)
    return all(abs(error) <= WORTH_TOLERANCE for error in errors)


def main(prefix: Path, names: list[str], folder: Path) -> bool:
    pairs = [pair for pair in PAIRS if pair.name in names or not names]
    removals = [removal for name, removal in REMOVALS.items() if name in names or not names]
    if any(pair.name == "lammps" for pair in pairs) and not shutil.which("lmp"):
        sys.exit("The pair lammps needs lmp, from Debian's package lammps.")
    for name in "pairs", "worth":
        output_of(["mpicc", "-O2", "-g", "-fopenmp", f"{PROGRAMS / name}.c", "-o", name], folder)
    (folder / "in.slab").write_text(LAMMPS_INPUT)
    headroom = str(prefix / "bin/headroom")
    if pairs:
        print("| Flaw | Fix | Speedup | Predicted | Measured | Error | Target |")
        print("|---|---|---|--:|--:|--:|--:|")
    held = [compare(pair, headroom, folder) for pair in pairs]
    if removals:
        print("\n| Pattern | Function | Worth | Measured | Error |\n|---|---|--:|--:|--:|")
    return all(held + [compare_worth(removal, headroom, folder) for removal in removals])


if __name__ == "__main__":
    known = [*(pair.name for pair in PAIRS), *REMOVALS]
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(known):
        sys.exit(f"{__doc__}\nPairs: {' '.join(known)}")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(sys.argv[1]).resolve(), sys.argv[2:], Path(scratch)) else 1)
