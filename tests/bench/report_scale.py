#!/usr/bin/python3
"""Time `headroom report` on generated profiles, against reading all their datasets with h5py.

    tests/bench/report_scale.py PREFIX [--paths] [THREADS...]

The default is 100,000 and 1,000,000 threads. The larger one needs 4 GiB and a few minutes. With
--paths, each thread is a rank and has call paths, and the default is 10,000 and 100,000.
"""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
synthetic: Any = importlib.import_module("support.synthetic")

WITH_PATHS = "--paths" in sys.argv
TEAM, RANKS_IN_NODE = (1, 128) if WITH_PATHS else (8, 16)
TRUNK = 10  # Frames that all paths share. Beneath them, each sample and site has two of its own.
SAMPLES, SITES, REGIONS, PEERS, BINS, FUNCTIONS = 20, 20, 4, 6, 48, 500
WINDOW_S = 100.0
RUNS = 3
READ_ALL = "import h5py, sys; tables = [data[()] for data in h5py.File(sys.argv[1]).values()]"


def write_profile(path: Path, threads: int) -> None:
    """A hybrid run with the rows that a real one has for each thread and rank."""
    random = numpy.random.default_rng(1)
    ranks = threads // TEAM
    tables = {}

    def add(table: str, rows: int, **columns: object) -> None:
        tables[table] = synthetic.table_array(table, rows, **columns)

    def add_by_rank(table: str, each: int, **columns: object) -> None:
        add(table, ranks * each, rank=numpy.arange(ranks * each) // each, **columns)

    def add_by_thread(table: str, each: int, **columns: object) -> None:
        add_by_rank(table, TEAM * each, thread=numpy.arange(threads * each) // each % TEAM,
                    **columns)

    def cycle(length: int, times: int) -> Any:
        return numpy.tile(numpy.arange(length), times)

    hosts = [f"node{rank // RANKS_IN_NODE}" for rank in range(ranks)]
    starts = 0x1000 * (1 + numpy.arange(FUNCTIONS))
    useful, main = random.uniform(60, 80, threads), cycle(TEAM, ranks) == 0
    pus = numpy.arange(threads) % (TEAM * RANKS_IN_NODE)
    add("run", 1, kind="timed", ranks=ranks, mpi_library="MPI", sample_period_s=0.004)
    add_by_rank("ranks", 1, host=hosts, program="/opt/app", window_s=WINDOW_S, total_s=WINDOW_S,
                complete=1, late_s=random.random(ranks))
    add_by_thread("threads", 1, team_member=1, role=2 * ~main, useful_s=useful, mpi_s=10 * main,
                  mpi_idle_s=10 * ~main, omp_imbalance_s=WINDOW_S - 10 - useful, cpu_s=WINDOW_S,
                  runnable_s=random.random(threads), binding=pus.astype("S"))
    add_by_thread("samples", SAMPLES, module=1, offset=random.choice(starts, threads * SAMPLES),
                  samples=1000, cpu_s=random.uniform(4, 6, threads * SAMPLES))
    add_by_thread("thread_pus", 1, pu=pus, cpu_s=WINDOW_S)
    add_by_thread("regions", REGIONS, module=1, offset=starts[cycle(REGIONS, threads)],
                  useful_s=random.uniform(15, 20, threads * REGIONS))
    add_by_rank("mpi_sites", SITES, module=1, offset=starts[cycle(SITES, ranks)], calls=1000,
                time_s=random.random(ranks * SITES), transfer_s=0.01)
    if WITH_PATHS:
        ends = SAMPLES + SITES
        parents = [*range(-1, TRUNK - 1), *[TRUNK - 1] * ends, *range(TRUNK, TRUNK + ends)]
        sampled, sites = (tables[name].reshape(ranks, -1) for name in ("samples", "mpi_sites"))
        shared = numpy.tile(starts[-TRUNK - ends:], (ranks, 1))
        add_by_rank("contexts", len(parents), module=1, parent=numpy.tile(parents, ranks),
                    offset=numpy.hstack([shared, sampled["offset"], sites["offset"]]).ravel())
        add_by_rank("path_times", SAMPLES, context=TRUNK + ends + cycle(SAMPLES, ranks),
                    samples=1000, time_s=tables["samples"]["cpu_s"])
        add_by_rank("mpi_paths", SITES, context=TRUNK + ends + SAMPLES + cycle(SITES, ranks),
                    module=1, offset=tables["mpi_sites"]["offset"], time_s=1)
    add_by_rank("traffic", PEERS, peer=random.integers(ranks, size=ranks * PEERS), messages=1000,
                bytes=random.integers(1 << 30, size=ranks * PEERS))
    add_by_rank("timeline", BINS, begin_s=cycle(BINS, ranks) * WINDOW_S / BINS,
                width_s=WINDOW_S / BINS, useful_s=random.random(ranks * BINS))
    add("mpi_functions", 1, name="MPI_Allreduce", kind="collective")
    add("modules", 1, module=1, path="/opt/app", is_program=1)
    add("locations", FUNCTIONS, module=1, offset=starts, function=numpy.arange(FUNCTIONS))
    names = [f"function{i}" for i in range(FUNCTIONS)]
    add("functions", FUNCTIONS, module=1, offset=starts, size_bytes=256, name=names, symbol=names)
    add("nodes", len(hosts[::RANKS_IN_NODE]), rank=numpy.arange(0, ranks, RANKS_IN_NODE),
        host=hosts[::RANKS_IN_NODE], machine=1)
    add("machines", 1, machine=1)
    cores = numpy.arange(TEAM * RANKS_IN_NODE)
    add("pus", len(cores), machine=1, pu=cores, core=cores, numa=cores // 64, socket=cores // 64)
    synthetic.write_arrays(path, tables, compression="gzip", compression_opts=1, shuffle=True,
                           fletcher32=True)


def cost_of(command: list[str]) -> tuple[float, float]:
    """Its CPU seconds and its peak memory in MiB."""
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(headroom: Path, profile: Path, threads: int) -> None:
    read_s, _ = min(cost_of([sys.executable, "-c", READ_ALL, str(profile)]) for _ in range(RUNS))
    for name in "text", "json", "html":
        seconds, memory = min(cost_of([str(headroom), "report", "-f", name, str(profile)])
                              for _ in range(RUNS))
        print(f"| {threads:,} | {name} | {read_s:.2f} s | {seconds:.2f} s | {seconds / read_s:.1f} "
              f"| {memory:,.0f} MiB |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print("| Threads | Format | Reading | Report | Ratio | Memory |\n|--:|---|--:|--:|--:|--:|")
    counts = [int(word) for word in sys.argv[2:] if word != "--paths"]
    for count in counts or ([10_000, 100_000] if WITH_PATHS else [100_000, 1_000_000]):
        with tempfile.TemporaryDirectory() as folder:
            # In a child, since a process inherits its parent's peak memory.
            if (child := os.fork()) == 0:
                write_profile(Path(folder, "run.h5"), count)
                os._exit(0)
            os.waitpid(child, 0)
            measure(Path(sys.argv[1], "bin/headroom"), Path(folder, "run.h5"), count)
