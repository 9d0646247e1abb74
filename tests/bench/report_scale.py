#!/usr/bin/python3
"""Time `headroom report` on generated profiles, against reading all their datasets with h5py.

It takes about four minutes, 4 GiB of memory for the reading, and 3 GiB of disk. large_profiles.py
has the rows of the two kinds of run.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import large_profiles

WRITERS = {"threads": large_profiles.write_hybrid, "ranks": large_profiles.write_mpi}
FORMATS = ["text", "json", "html"]
# The size, its formats, and the runs of which the quickest counts.
USUAL = [("threads", 100_000, FORMATS, 5), ("threads", 1_000_000, FORMATS, 1),
         ("ranks", 100_000, ["json"], 1)]
OPEN = "import h5py, sys; tables = h5py.File(sys.argv[1]).values(); "
# The ranks' tables do not fit in memory together.
READ_ALL = {"threads": OPEN + "[data[()] for data in tables]",
            "ranks": OPEN + "[len(data[()]) for data in tables]"}


def cost_of(command: list[str]) -> tuple[float, float]:
    """Its CPU seconds and its peak memory in MiB."""
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def generate(profile: Path, unit: str, count: int) -> None:
    """In a child, since a process inherits its parent's peak memory."""
    partial = profile.with_suffix(".part")
    if (child := os.fork()) == 0:
        WRITERS[unit](partial, count)
        partial.rename(profile)
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        sys.exit(f"cannot generate {profile}")


def measure(prefix: Path, folder: Path, unit: str, count: int, formats: list[str],
            runs: int) -> None:
    profile = folder / f"{count}-{unit}.h5"
    if not profile.exists():
        generate(profile, unit, count)
    commands = [[sys.executable, "-c", READ_ALL[unit]]]
    commands += [[str(prefix / "bin/headroom"), "report", "-f", name] for name in formats]
    rounds = [[cost_of([*command, str(profile)]) for command in commands] for _ in range(runs)]
    (read_s, _), *reports = [min(costs[i] for costs in rounds) for i in range(len(commands))]
    for name, (seconds, memory) in zip(formats, reports):
        print(f"| {count:,} {unit} | {name} | {read_s:.2f} s | {seconds:.2f} s "
              f"| {seconds / read_s:.2f} | {memory:,.0f} MiB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where Headroom is installed")
    for unit in WRITERS:
        parser.add_argument(f"--{unit}", type=int, nargs="+", default=[], metavar="N",
                            help="only these sizes, in all formats")
    parser.add_argument("--runs", type=int, default=1, help="of each of those")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse profiles there")
    given = parser.parse_args()
    chosen = [(unit, count, FORMATS, given.runs)
              for unit in WRITERS for count in getattr(given, unit)]
    print("| Profile | Format | Reading | Report | Ratio | Memory |\n|--:|---|--:|--:|--:|--:|")
    for size in chosen or USUAL:
        with tempfile.TemporaryDirectory() as folder:
            measure(given.prefix, given.keep or Path(folder), *size)


if __name__ == "__main__":
    main()
