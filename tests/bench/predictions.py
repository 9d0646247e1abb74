#!/usr/bin/python3
"""Compare the speedup predicted from a flawed run alone with what its fix really gains.

    tests/bench/predictions.py PREFIX [--busy] [PAIR...]

Prints the tables of docs/waits.md, of docs/calls.md for the names that start with worth, and of
docs/memory.md and docs/system.md for the advice of findings. It takes ten minutes, and wants two
otherwise idle cores. With --busy, the runs that give a finding are profiled beside two busy loops.
The pair lulesh needs a build without MPI, named by the variable LULESH.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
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


@dataclass
class Advised:
    """A flaw for which the first finding gives the gain. Commands are run in a scratch folder."""
    name: str
    kind: str
    build: str  # With {programs} for tests/programs. It may be empty.
    flawed: str
    fixed: str = ""  # If it is empty, the fix is the variables that the advice names.
    threads: int = 1
    tolerance: float = 0.15


FAULTING = "gcc -O2 -g -fopenmp {programs}/faulting.c -lm -o faulting"
ADVISED = [
    Advised("faults-heap", "page_faults", FAULTING, "./faulting heap 700"),
    Advised("faults-heaps", "page_faults", FAULTING, "./faulting heaps 500", threads=2),
    Advised("faults-large", "page_faults", FAULTING, "./faulting large 60", threads=2),
    Advised("faults-private", "page_faults", FAULTING, "./faulting private 25", threads=2),
    Advised("faults-mixed", "page_faults", FAULTING, "./faulting mixed 500"),
    Advised("faults-mapped", "page_faults", FAULTING, "./faulting mapped 150",
            "./faulting kept 150"),
    Advised("faults-c++", "page_faults", "g++ -O2 -g -fopenmp {programs}/faulting.cpp -o vector",
            "./vector 50", threads=2),
    Advised("faults-push", "page_faults", "g++ -O2 -g -fopenmp {programs}/faulting.cpp -o vector",
            "./vector 20 grown"),
    Advised("faults-fortran", "page_faults",
            "gfortran -O2 -g -fopenmp {programs}/faulting.f90 -o work", "./work 50"),
    Advised("faults-numpy", "page_faults", "", "/usr/bin/python3 {programs}/faulting.py 1024 400"),
    Advised("small-blocks", "allocator", FAULTING, "./faulting small 200", "./faulting reused 200"),
    Advised("lulesh", "page_faults", "", os.environ.get("LULESH", "") + " -s 30 -i 100"),
    *(Advised(name, "file_io", "gcc -O2 -g {programs}/io_pairs.c -o io", f"./io {name} flawed",
              f"./io {name} fixed")
      for name in ("small-writes", "small-reads", "fsyncs", "synchronous", "many-files",
                   "reopening", "flushing", "text")),
    *(Advised(name, kind, "mpicc -O2 -g -DWITH_MPI {programs}/io_pairs.c -o io",
              f"mpirun -n 2 ./io {name} flawed", f"mpirun -n 2 ./io {name} fixed")
      for name, kind in (("one-writer", "file_io"), ("oversleeping", "polling"))),
]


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
    first, *others = (min(run[i] for run in seconds) for i in range(len(versions)))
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


def words_of(command: str) -> list[str]:
    return [word.format(programs=PROGRAMS) for word in command.split()]


def wall_seconds(command: list[str], folder: Path, threads: int) -> float:
    """By the program's own timer if it has one, which leaves out the start of MPI."""
    start = time.perf_counter()
    own = re.findall(r"Loop time of (\S+)", output_of(command, folder, threads))
    return max(map(float, own), default=time.perf_counter() - start)


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[None]:
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def follow_advice(pair: Advised, headroom: str, folder: Path, busy: bool) -> bool:
    """The finding is that of one run. Each version is then timed as a whole, at its quickest."""
    if pair.build:
        output_of(words_of(pair.build), folder)
    flawed, profile = words_of(pair.flawed), f"{pair.name}.h5"
    output_of(flawed, folder, pair.threads)  # The host of a guest also pays for a first touch.
    with busy_loops(2 if busy else 0):
        output_of([headroom, "run", "-o", profile, "--", *flawed], folder, pair.threads)
    report = output_of([headroom, "report", "-f", "json", "--view", "findings", profile], folder)
    finding = next(found for found in json.loads(report)["findings"]
                   if found["kind"] not in ("displaced", "shared_core"))
    if finding["kind"] != pair.kind or finding["speedup_high"] is None:
        print(f"| {pair.name} | The first finding is: {finding['title']} | | | | |", flush=True)
        return False
    settings = re.findall(r"\b[A-Z_]+=\S*\w", finding["advice"])
    fixed = words_of(pair.fixed) or ["env", *settings, *flawed]
    times = [[wall_seconds(command, folder, pair.threads) for command in (flawed, fixed)]
             for _ in range(RUNS)]
    measured = min(before for before, _ in times) / min(after for _, after in times)
    # A finding that has only a range is as far off as its nearest point.
    nearest = min(max(measured, finding["speedup_low"]), finding["speedup_high"])
    error = (finding["speedup"] or nearest) / measured - 1
    predicted = f"{finding['speedup']:.2f}" if finding["speedup"] else "-"
    print(f"| {pair.name} | {'The source' if pair.fixed else 'The variables'} "
          f"| {predicted} | {finding['speedup_low']:.2f} to "
          f"{finding['speedup_high']:.2f} | {measured:.2f} | {error:+.1%} |", flush=True)
    return bool(abs(error) <= pair.tolerance)


def compare_advised(pairs: list[Advised], headroom: str, folder: Path, busy: bool) -> bool:
    if any(pair.name == "lulesh" for pair in pairs) and not os.environ.get("LULESH"):
        print("The pair lulesh is left out, as LULESH is not set.", file=sys.stderr)
        pairs = [pair for pair in pairs if pair.name != "lulesh"]
    print("\n| Flaw | Fix | Predicted | Range | Measured | Error |")
    print("|---|---|--:|--:|--:|--:|")
    return all([follow_advice(pair, headroom, folder, busy) for pair in pairs])


def main(prefix: Path, names: list[str], folder: Path, busy: bool) -> bool:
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
    held += [compare_worth(removal, headroom, folder) for removal in removals]
    advised = [pair for pair in ADVISED if pair.name in names or not names]
    return (not advised or compare_advised(advised, headroom, folder, busy)) and all(held)


if __name__ == "__main__":
    known = [*(pair.name for pair in PAIRS), *REMOVALS, *(pair.name for pair in ADVISED)]
    chosen = [word for word in sys.argv[2:] if word != "--busy"]
    if len(sys.argv) < 2 or set(chosen) - set(known):
        sys.exit(f"{__doc__}\nPairs: {' '.join(known)}")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(sys.argv[1]).resolve(), chosen, Path(scratch), "--busy" in sys.argv)
                 else 1)
