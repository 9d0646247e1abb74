#!/usr/bin/python3
"""Compare the speedup predicted from a flawed run alone with what its fix really gains.

    tests/bench/predictions.py PREFIX [PAIR...]

Prints the table of docs/waits.md. It takes two minutes, and wants two otherwise idle cores.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "programs/pairs.c"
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


def output_of(command: list[str], folder: Path, threads: int = 1) -> str:
    return subprocess.run(command, cwd=folder, env={**ENVIRONMENT, "OMP_NUM_THREADS": str(threads)},
                          check=True, capture_output=True, text=True).stdout


def seconds_of(pair: Pair, version: str, folder: Path, wrapper: list[str]) -> float:
    """Run one version, and return the time that it gives for its own main loop."""
    program = ["./pairs", pair.name, version]
    if pair.name == "lammps":
        program = ["lmp", "-in", "in.slab", "-log", "none", "-var", "version", version]
    launcher = ["mpirun", "-n", str(pair.ranks), "--bind-to", "core" if pair.ranks > 1 else "none"]
    printed = output_of([*launcher, *wrapper, *program], folder, threads=2 // pair.ranks)
    return float(re.findall(r"Loop time of (\S+)", printed)[-1])


def compare(pair: Pair, headroom: str, folder: Path) -> bool:
    """Other work on the machine only adds time, so the quickest run of each kind is used."""
    profiled, flawed, fixed = [], [], []
    for run in range(RUNS):
        profile = f"{pair.name}-{run}.h5"
        wrapper = [headroom, "run", "-o", profile, "--"]
        profiled.append((seconds_of(pair, "flawed", folder, wrapper), profile))
        flawed.append(seconds_of(pair, "flawed", folder, []))
        fixed.append(seconds_of(pair, "fixed", folder, []))
    report = output_of([headroom, "report", "-f", "json", "--view", "efficiency", min(profiled)[1]],
                       folder)
    predicted = json.loads(report)["speedups"][pair.speedup]
    measured = min(flawed) / min(fixed)
    error = predicted / measured - 1
    print(f"| {pair.name} | {pair.fix} | `{pair.speedup}` | {predicted:.2f} | {measured:.2f} "
          f"| {error:+.1%} | {pair.tolerance:.0%} |", flush=True)
    return bool(abs(error) <= pair.tolerance)


def main(prefix: Path, names: list[str], folder: Path) -> bool:
    pairs = [pair for pair in PAIRS if pair.name in names or not names]
    if any(pair.name == "lammps" for pair in pairs) and not shutil.which("lmp"):
        sys.exit("The pair lammps needs lmp, from Debian's package lammps.")
    output_of(["mpicc", "-O2", "-g", "-fopenmp", str(SOURCE), "-o", "pairs"], folder)
    (folder / "in.slab").write_text(LAMMPS_INPUT)
    print("| Flaw | Fix | Speedup | Predicted | Measured | Error | Target |")
    print("|---|---|---|--:|--:|--:|--:|")
    return all([compare(pair, str(prefix / "bin/headroom"), folder) for pair in pairs])


if __name__ == "__main__":
    if len(sys.argv) < 2 or set(sys.argv[2:]) - {pair.name for pair in PAIRS}:
        sys.exit(f"{__doc__}\nPairs: {' '.join(pair.name for pair in PAIRS)}")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(sys.argv[1]).resolve(), sys.argv[2:], Path(scratch)) else 1)
