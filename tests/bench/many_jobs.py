#!/usr/bin/python3
"""Time `headroom jobs` on many small profiles, against reading their summary tables with h5py.

    tests/bench/many_jobs.py PREFIX [PROFILES [FOLDER]]

The default is 10,000 profiles, which take 0.7 GiB in a temporary folder. A FOLDER is kept, and used
again. They are real profiles of a few programs, with other users, jobs, dates and allocations.
"""

import importlib
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
h5py: Any = importlib.import_module("h5py")
harness: Any = importlib.import_module("support.harness")
synthetic: Any = importlib.import_module("support.synthetic")

# Each is a command to build it, its ranks and its threads.
PROGRAMS = [(f"mpicc.openmpi -g {flags} uneven_sum.c{mpi}", 2 if mpi else 0, 1)
            for flags in ("-O0", "-O1", "-O2", "-O3 -ffast-math", "-Os")
            for mpi in ("", " -DWITH_MPI")]
USERS, DAYS = 100, 30
READ_SUMMARIES = """import h5py, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.h5"):
    with h5py.File(path) as file:
        tables = [file[name][()] for name in ("run", "batch_job", "ranks", "threads", "memory")]
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    mib: float


def profile_programs(prefix: Path, folder: Path) -> list[Path]:
    headroom, build = harness.Headroom(prefix, folder), harness.Builder(folder)
    return [headroom.profile(build(command, f"code{number}"), ranks=ranks, threads=threads)
            for number, (command, ranks, threads) in enumerate(PROGRAMS)]


class Template:
    """A profile whose /run and /batch_job lie plain in the file, so that copying is quick."""

    def __init__(self, path: Path) -> None:
        with h5py.File(path, "r+") as file:
            run = dict(zip(file["run"].dtype.names, file["run"][0]))
            self.rows = {"run": synthetic.rows_array("run", [{**run, "user": 16 * "x"}]),
                         "batch_job": synthetic.table_array("batch_job", 1, nodes=1)}
            self.offsets = {}
            for table, rows in self.rows.items():
                file.pop(table, None)
                self.offsets[table] = file.create_dataset(table, data=rows).id.get_offset()
        self.bytes = bytearray(path.read_bytes())

    def write(self, path: Path, **tables: dict[str, object]) -> None:
        for table, columns in tables.items():
            rows, start = self.rows[table], self.offsets[table]
            for name, value in columns.items():
                rows[name] = value
            self.bytes[start:start + rows.nbytes] = rows.tobytes()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.bytes)


def fill_site(prefix: Path, site: Path, count: int) -> None:
    dice = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        templates = [Template(path) for path in profile_programs(prefix, Path(folder))]
    for number in range(count):
        user, day = f"user{number % USERS}", dice.randrange(DAYS)
        dice.choice(templates).write(
            site / user / f"day{day}" / f"{number}.h5",
            run={"user": user, "account": user[:5], "job": str(number),
                 "start_unix_s": time.time() - 86400 * (day + dice.random())},
            batch_job={"cpus": dice.choice([2, 4, 8]), "memory_bytes": 1 << 30})


def cost_of(*command: object) -> Cost:
    """GNU time measures the memory, since a child of this process would inherit its peak."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.monotonic()
        child = subprocess.Popen(["time", "-f", "%M", "-o", peak.name, *map(str, command)],
                                 stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{command} failed")
        return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime,
                    int(peak.read()) / 1024)


def measure(prefix: Path, site: Path, index: Path) -> None:
    jobs = [prefix / "bin/headroom", "jobs", "--index", index]
    for path in site.rglob("*.h5"):  # Into the page cache, for all alike.
        path.read_bytes()
    reading = cost_of(sys.executable, "-c", READ_SUMMARIES, site)

    def print_row(name: str, cost: Cost) -> None:
        print(f"| {name} | {cost.wall_s:.2f} s | {cost.wall_s / reading.wall_s:.2f} "
              f"| {cost.cpu_s:.2f} s | {cost.mib:.0f} MiB |", flush=True)

    print("| Call | Time | Ratio | CPU | Memory |\n|---|--:|--:|--:|--:|")
    print_row("Reading the summary tables", reading)
    print_row("First call", cost_of(*jobs, site))
    calls: dict[str, list[str | Path]] = {
        "Indexed": [site], "Indexed, as JSON": ["-f", "json", site],
        "Indexed, as a page": ["-f", "html", site],
        "Indexed, `--user` of one in 100": ["--user", "user1", site],
        "Indexed, only that user's folder": [site / "user1"]}
    for name, words in calls.items():
        print_row(name, min(cost_of(*jobs, *words) for _ in range(3)))


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    prefix = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        site = Path(sys.argv[3] if len(sys.argv) > 3 else Path(folder, "site"))
        if not site.exists():
            fill_site(prefix, site, int(sys.argv[2]) if len(sys.argv) > 2 else 10_000)
        measure(prefix, site, Path(folder, "index"))


if __name__ == "__main__":
    main()
