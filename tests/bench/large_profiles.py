"""Generates the profiles of report_scale.py, a batch of ranks at a time."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
h5py: Any = importlib.import_module("h5py")
synthetic: Any = importlib.import_module("support.synthetic")

WINDOW_S = 100.0
FUNCTIONS = 500
STARTS = 0x1000 * (1 + numpy.arange(FUNCTIONS))
BATCH_RANKS = 2048
# As the writer stores its tables.
CHUNK_BYTES = 1 << 20
FILTERS = {"compression": "gzip", "compression_opts": 1, "shuffle": True, "fletcher32": True}


class Batch:
    """The rows of some ranks. A column is one value, a row of values that all ranks share, or a
    matrix with a row for each rank."""

    def __init__(self, first: int, count: int, all_ranks: int) -> None:
        self.ranks = numpy.arange(first, first + count)[:, None]
        self.all_ranks = all_ranks
        self.random = numpy.random.default_rng(first + 1)
        self.tables: dict[str, Any] = {}

    def add(self, table: str, each: int, **columns: Any) -> None:
        shape = (len(self.ranks), each)
        cells = {name: numpy.broadcast_to(value, shape).ravel() if numpy.ndim(value) else value
                 for name, value in {"rank": self.ranks, **columns}.items()}
        self.tables[table] = synthetic.table_array(table, len(self.ranks) * each, **cells)

    def uniform(self, low: float, high: float, each: int) -> Any:
        return self.random.uniform(low, high, (len(self.ranks), each))

    def integers(self, end: int, each: int) -> Any:
        return self.random.integers(end, size=(len(self.ranks), each))

    def parts_of(self, total: Any, each: int) -> Any:
        weights = self.uniform(0.5, 1.5, each)
        return total * weights / weights.sum(axis=1, keepdims=True)

    def add_ranks(self, in_node: int, **columns: Any) -> None:
        hosts = numpy.char.add("node", (self.ranks // in_node).astype(str))
        self.add("ranks", 1, host=hosts, program="/opt/app", window_s=WINDOW_S, total_s=WINDOW_S,
                 complete=1, **columns)

    def add_traffic(self, peers: Any) -> None:
        each = peers.shape[1]
        self.add("traffic", each, peer=peers, messages=1000, bytes=self.integers(1 << 30, each))

    def add_timeline(self, bins: int, **columns: Any) -> None:
        self.add("timeline", bins, begin_s=numpy.arange(bins) * WINDOW_S / bins,
                 width_s=WINDOW_S / bins, useful_s=self.uniform(0, 1, bins), **columns)


def shared_tables(ranks: int, in_node: int, pus: int, addresses: int) -> dict[str, Any]:
    """`addresses` in each function have a location."""
    rows, cores = synthetic.table_array, numpy.arange(pus)
    names = [f"function{i}" for i in range(FUNCTIONS)]
    leaders = numpy.arange(0, ranks, in_node)
    return {
        "run": rows("run", 1, kind="timed", ranks=ranks, mpi_library="MPI", sample_period_s=0.004),
        "mpi_functions": rows("mpi_functions", 1, name="MPI_Allreduce", kind="collective"),
        "modules": rows("modules", 1, module=1, path="/opt/app", is_program=1),
        "locations": rows("locations", FUNCTIONS * addresses, module=1,
                          offset=(STARTS[:, None] + 8 * numpy.arange(addresses)).ravel(),
                          function=numpy.arange(FUNCTIONS).repeat(addresses)),
        "functions": rows("functions", FUNCTIONS, module=1, offset=STARTS, size_bytes=256,
                          name=names, symbol=names),
        "nodes": rows("nodes", len(leaders), rank=leaders, machine=1,
                      host=[f"node{i}" for i in range(len(leaders))]),
        "machines": rows("machines", 1, machine=1),
        "pus": rows("pus", pus, machine=1, pu=cores, core=cores, numa=cores // 64,
                    socket=cores // 64)}


def write(path: Path, ranks: int, shared: dict[str, Any], fill: Callable[[Batch], None]) -> None:
    synthetic.write_arrays(path, shared, **FILTERS)
    with h5py.File(path, "r+", rdcc_nbytes=4 << 20) as file:
        for first in range(0, ranks, BATCH_RANKS):
            batch = Batch(first, min(BATCH_RANKS, ranks - first), ranks)
            fill(batch)
            for table, rows in batch.tables.items():
                each = len(rows) // len(batch.ranks)
                if first == 0:
                    chunks = (min(CHUNK_BYTES // rows.itemsize, ranks * each),)
                    file.create_dataset(table, (ranks * each,), rows.dtype, chunks=chunks,
                                        **FILTERS)
                file[table][first * each:first * each + len(rows)] = rows


def write_hybrid(path: Path, threads: int) -> None:
    """Ranks of 8 OpenMP threads, without call paths."""
    team, in_node, samples, regions, sites, peers, bins = 8, 16, 20, 4, 20, 6, 48
    slots = numpy.arange(team)
    main = slots == 0

    def fill(batch: Batch) -> None:
        useful, pus = batch.uniform(60, 80, team), batch.ranks % in_node * team + slots
        batch.add_ranks(in_node, late_s=batch.uniform(0, 1, 1))
        batch.add("threads", team, thread=slots, team_member=1, role=2 * ~main, useful_s=useful,
                  mpi_s=10 * main, mpi_idle_s=10 * ~main, omp_imbalance_s=WINDOW_S - 10 - useful,
                  cpu_s=WINDOW_S, runnable_s=batch.uniform(0, 1, team), binding=pus.astype("S"))
        batch.add("samples", team * samples, thread=slots.repeat(samples), module=1, samples=1000,
                  offset=STARTS[batch.integers(FUNCTIONS, team * samples)],
                  cpu_s=batch.uniform(4, 6, team * samples))
        batch.add("thread_pus", team, thread=slots, pu=pus, cpu_s=WINDOW_S)
        batch.add("regions", team * regions, thread=slots.repeat(regions), module=1,
                  offset=numpy.tile(STARTS[:regions], team),
                  useful_s=batch.uniform(15, 20, team * regions))
        batch.add("mpi_sites", sites, module=1, offset=STARTS[:sites], calls=1000,
                  time_s=batch.uniform(0, 1, sites), transfer_s=0.01)
        batch.add_traffic(batch.integers(batch.all_ranks, peers))
        batch.add_timeline(bins)

    ranks = threads // team
    write(path, ranks, shared_tables(ranks, in_node, team * in_node, 1), fill)


# The rows that each of four ranks of LAMMPS wrote in 100 s of `melt`, with default settings.
THREADS, SAMPLES, CONTEXTS, PATH_TIMES, PUS = 3, 72, 281, 80, 2
SITES, MPI_PATHS, MPI_TIMES, ARRIVALS, TIME_BINS, MEMORY_BINS = 43, 62, 231, 188, 62, 37
PEERS = 6  # Its neighbours in three dimensions.
RANKS_IN_NODE, ADDRESSES = 128, 8
CALLERS = CONTEXTS - PATH_TIMES  # The frames that all ranks share. Each has its own innermost ones.


def add_mpi_calls(batch: Batch, mpi_s: Any) -> None:
    """Even sites are collectives, and odd ones receives."""
    sites, site_of = numpy.arange(SITES), numpy.sort(numpy.arange(MPI_TIMES) % SITES)
    times = batch.parts_of(mpi_s, MPI_TIMES)
    firsts = numpy.searchsorted(site_of, sites)
    time_class = 10 + numpy.arange(MPI_TIMES) - firsts[site_of]
    peers = numpy.sort((batch.ranks + [-1024, -32, -1, 1, 32, 1024]) % batch.all_ranks)
    batch.add_traffic(peers)
    batch.add("mpi_sites", SITES, function=sites % 2, module=1, offset=STARTS[sites], calls=1000,
              time_s=numpy.add.reduceat(times, firsts, axis=1), transfer_s=numpy.nan,
              bytes_sent=batch.integers(1 << 24, SITES), longest_s=batch.uniform(0, 0.01, SITES))
    batch.tables["mpi_sites"]["sizes"][:, 5] = 1000
    batch.add("mpi_times", MPI_TIMES, site=site_of, route=numpy.where(site_of % 2, 1, 4),
              peer=numpy.where(site_of % 2, peers[:, site_of % PEERS], -1), size_class=5,
              time_class=time_class, calls=1 + batch.integers(400, MPI_TIMES), time_s=times,
              messages=200, bytes=1e5)
    strata = numpy.resize(numpy.flatnonzero(site_of % 2 == 0), ARRIVALS)
    batch.add("arrivals", ARRIVALS, site=site_of[strata], communicator=1, size_class=5,
              sequence=100 * numpy.arange(ARRIVALS), members=batch.all_ranks,
              time_s=batch.uniform(1e-4, 1e-3, ARRIVALS), time_class=time_class[strata])
    batch.add("communicators", 1, communicator=1, collectives=22000)


def add_paths(batch: Batch, useful_s: Any) -> None:
    """Beneath a trunk of 10 frames, each caller has three callees. Four paths are not computing."""
    trunk, callers, paths = 10, numpy.arange(CALLERS), numpy.arange(PATH_TIMES)
    parents = numpy.where(callers < trunk, callers - 1, trunk - 1 + (callers - trunk) // 3)
    innermost = STARTS[CALLERS + 3 * paths] + 8 * batch.integers(ADDRESSES, PATH_TIMES)
    shared = numpy.broadcast_to(STARTS[callers[::-1]], (len(batch.ranks), CALLERS))
    batch.add("contexts", CONTEXTS, module=1, offset=numpy.hstack([shared, innermost]),
              parent=numpy.hstack([parents, CALLERS - 1 - paths]))
    times = batch.parts_of(useful_s, PATH_TIMES)
    activities = numpy.hstack([[1, 2, 2, 3], [0] * (PATH_TIMES - 4)])
    batch.add("path_times", PATH_TIMES, context=CALLERS + paths, samples=times / 0.004,
              time_s=times, activity=activities, system_call=numpy.where(activities > 1, 7, -1))
    sampled = paths[activities < 3][:SAMPLES]
    batch.add("samples", SAMPLES, module=1, offset=innermost[:, sampled], cpu_s=times[:, sampled],
              samples=times[:, sampled] / 0.004, activity=activities[sampled])
    sites = numpy.arange(MPI_PATHS) % SITES
    batch.add("mpi_paths", MPI_PATHS, context=CALLERS - 1 - numpy.arange(MPI_PATHS), module=1,
              function=sites % 2, offset=STARTS[sites], time_s=batch.uniform(0, 1, MPI_PATHS))


def add_memory(batch: Batch) -> None:
    held = (200 << 20) + 4096 * batch.integers(256, MEMORY_BINS)
    batch.add("memory", 1, limit_bytes=256 << 30, held_bytes=held[:, -1:])
    batch.add("memory_bins", MEMORY_BINS, end_s=numpy.linspace(0, WINDOW_S, MEMORY_BINS),
              most_bytes=held + (32 << 20), least_bytes=held, reserved_bytes=400 << 20,
              shared_bytes=4 << 20, file_bytes=26 << 20, faults=batch.integers(200, MEMORY_BINS))


def write_mpi(path: Path, ranks: int) -> None:
    """One thread in each rank and two of MPI's, with every table that grows with the ranks."""
    slots = numpy.arange(THREADS)
    main = slots == 0

    def fill(batch: Batch) -> None:
        useful, pu = batch.uniform(60, 80, 1), batch.ranks % RANKS_IN_NODE
        batch.add_ranks(RANKS_IN_NODE, has_mpi_times=1, late_s=numpy.nan, binding=pu.astype("S"),
                        peak_memory_bytes=240 << 20)
        batch.add("threads", THREADS, thread=slots, role=3 * ~main, useful_s=useful * main,
                  mpi_s=WINDOW_S - useful * main, cpu_s=(WINDOW_S - 2) * main, looks=100 * main,
                  runnable_s=batch.uniform(0, 1, THREADS) * main, binding=pu.astype("S"),
                  system_s=2 * main, seen_blocked_s=main, minor_faults=4000 * main)
        batch.add("thread_pus", PUS, thread=slots[:PUS], pu=pu, cpu_s=[WINDOW_S - 2, 0.004])
        add_mpi_calls(batch, WINDOW_S - useful)
        add_paths(batch, useful)
        batch.add_timeline(TIME_BINS, mpi_s=batch.uniform(0, 0.5, TIME_BINS))
        add_memory(batch)

    shared = shared_tables(ranks, RANKS_IN_NODE, RANKS_IN_NODE, ADDRESSES)
    shared["locations"]["file"] = "app.c"
    shared["locations"]["line"] = 1 + numpy.arange(FUNCTIONS * ADDRESSES)
    shared["system_calls"] = synthetic.table_array("system_calls", 1, number=7, name="poll",
                                                   family=8)
    shared["mpi_functions"] = synthetic.table_array(
        "mpi_functions", 2, function=[0, 1], name=["MPI_Allreduce", "MPI_Recv"],
        kind=["collective", "point-to-point"])
    write(path, ranks, shared, fill)
