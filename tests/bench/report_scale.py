#!/usr/bin/python3
"""Time `headroom report` on generated profiles, against reading all their datasets with h5py.

It takes about ten minutes, 4 GiB of memory for the reading, and 4 GiB of disk. large_profiles.py
has the rows of the two kinds of run.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import large_profiles

WRITERS = {"threads": large_profiles.write_hybrid, "ranks": large_profiles.write_mpi}
FORMATS = ["-f text", "-f json", "-f html"]
# The size, and the runs of which the quickest counts.
USUAL = [("threads", 100_000, 5), ("threads", 1_000_000, 1), ("ranks", 100_000, 1)]
# One table at a time, and without the start of Python, which is no part of reading.
READ_ALL = """
import h5py, sys, time
start_s = time.process_time()
for data in h5py.File(sys.argv[1]).values():
    data[()]
print(time.process_time() - start_s)
"""


class Cost(NamedTuple):
    cpu_s: float
    memory_bytes: int
    temporary_bytes: int


def nameless_bytes(process: int) -> int:
    """Of its open files that have no name. On a tmpfs they are memory too, but no process's."""
    try:
        files = [path.stat() for path in Path(f"/proc/{process}/fd").iterdir()]
    except OSError:
        return 0
    return sum(512 * file.st_blocks for file in files if file.st_nlink == 0)


def cost_of(command: list[str]) -> Cost:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        temporary_bytes = 0
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            temporary_bytes = max(temporary_bytes, nameless_bytes(child.pid))
            time.sleep(0.1)
        _, status, usage = ended
        if status:
            sys.exit(f"{shlex.join(command)} failed: {child.communicate()[1].decode()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10, temporary_bytes)


def reading_s(profile: Path) -> float:
    return float(subprocess.check_output([sys.executable, "-c", READ_ALL, profile]))


def generate(profile: Path, unit: str, count: int) -> None:
    """In a child, since a process inherits its parent's peak memory."""
    partial = profile.with_suffix(".part")
    if (child := os.fork()) == 0:
        WRITERS[unit](partial, count)
        partial.rename(profile)
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        sys.exit(f"cannot generate {profile}")


def measure(prefix: Path, folder: Path, reports: list[str], unit: str, count: int,
            runs: int) -> None:
    profile = folder / f"{count}-{unit}.h5"
    if not profile.exists():
        generate(profile, unit, count)
    commands = [[str(prefix / "bin/headroom"), "report", *shlex.split(options), str(profile)]
                for options in reports]
    rounds = [(reading_s(profile), list(map(cost_of, commands))) for _ in range(runs)]
    read_s = min(seconds for seconds, _ in rounds)
    for i, options in enumerate(reports):
        cost = min(costs[i] for _, costs in rounds)
        print(f"| {count:,} {unit} | `{options}` | {read_s:.2f} s | {cost.cpu_s:.2f} s "
              f"| {cost.cpu_s / read_s:.2f} | {cost.memory_bytes >> 20:,} MiB "
              f"| {cost.temporary_bytes >> 20:,} MiB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where Headroom is installed")
    for unit in WRITERS:
        parser.add_argument(f"--{unit}", type=int, nargs="+", default=[], metavar="N",
                            help="only these sizes")
    parser.add_argument("--runs", type=int, default=1, help="of each of those")
    parser.add_argument("--report", action="append", metavar="OPTIONS",
                        help="instead of the three formats, as in --report='--view calls'")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse profiles there")
    given = parser.parse_args()
    chosen = [(unit, count, given.runs) for unit in WRITERS for count in getattr(given, unit)]
    print("| Profile | Options | Reading | Report | Ratio | Memory | Temporary files |\n"
          "|--:|---|--:|--:|--:|--:|--:|")
    for size in chosen or USUAL:
        with tempfile.TemporaryDirectory() as folder:
            measure(given.prefix, given.keep or Path(folder), given.report or FORMATS, *size)


if __name__ == "__main__":
    main()
