"""Generates the profile of a large hybrid job, for benchmarks."""

import numpy

from support.synthetic import MAIN, OPENMP, Synthetic, rows_array, table_array, write_arrays

THREADS, RANKS_A_NODE, WINDOW_S = 8, 16, 100.0
FUNCTIONS, SAMPLED, REGIONS, SITES, BINS = 200, 12, 3, 6, 32


def shared_tables(ranks):
    run = Synthetic(ranks=ranks, mpi_library="Test MPI 1.0")
    for number in range(FUNCTIONS):
        run.function(f"kernel_{number}", file=f"part_{number % 20}.c", line=10 + number)
    for name in ("MPI_Allreduce", "MPI_Isend", "MPI_Waitall"):
        run.mpi_function(name)
    run.add("machines", machine=1, architecture="x86_64", vector_isa="avx2")
    for pu in range(THREADS * RANKS_A_NODE):
        run.add("pus", machine=1, pu=pu, core=pu, numa=pu // 32, socket=pu // 64)
    return {table: rows_array(table, rows) for table, rows in run.tables.items()}


def write_large_profile(path, threads):
    random = numpy.random.default_rng(1)
    ranks = threads // THREADS
    rank = numpy.arange(ranks)
    of_thread, slot = numpy.divmod(numpy.arange(ranks * THREADS), THREADS)
    hosts = numpy.char.mod("node%d", rank // RANKS_A_NODE).astype("S")
    pu = of_thread % RANKS_A_NODE * THREADS + slot
    mpi_s = random.uniform(5, 20, ranks)
    wait_s = random.uniform(0, 10, len(slot))
    useful_s = WINDOW_S - mpi_s[of_thread] - wait_s

    def by_thread(table, count, **columns):
        number = numpy.tile(numpy.arange(count), len(slot))
        return table_array(table, len(number), 1, rank=of_thread.repeat(count),
                           thread=slot.repeat(count), module=1, offset=0x1000 * (1 + number),
                           **{name: (values / count).repeat(count)
                              for name, values in columns.items()})

    def by_rank(table, count, **columns):
        return table_array(table, ranks * count, 1, rank=rank.repeat(count), **{
            name: numpy.resize(values, ranks * count) for name, values in columns.items()})

    tables = shared_tables(ranks)
    tables["ranks"] = table_array("ranks", ranks, 12, rank=rank, host=hosts, program="/opt/app",
                                  window_s=WINDOW_S, total_s=WINDOW_S + 1, complete=1,
                                  late_s=20 - mpi_s)
    tables["nodes"] = table_array("nodes", len(rank[::RANKS_A_NODE]), 12, machine=1,
                                  allowed="0-127", rank=rank[::RANKS_A_NODE],
                                  host=hosts[::RANKS_A_NODE])
    tables["threads"] = table_array(
        "threads", len(slot), 4, rank=of_thread, thread=slot, team_member=1, cpu_s=WINDOW_S,
        role=numpy.where(slot, OPENMP, MAIN), binding=pu.astype("S"), useful_s=useful_s,
        omp_imbalance_s=wait_s, mpi_s=mpi_s[of_thread] * (slot == 0),
        mpi_idle_s=mpi_s[of_thread] * (slot > 0))
    tables["thread_pus"] = table_array("thread_pus", len(slot), rank=of_thread, thread=slot, pu=pu,
                                       cpu_s=WINDOW_S)
    tables["regions"] = by_thread("regions", REGIONS, useful_s=useful_s, omp_imbalance_s=wait_s,
                                  starts=3000 * (slot == 0), wall_s=useful_s * (slot == 0))
    tables["samples"] = by_thread("samples", SAMPLED, cpu_s=useful_s, samples=250 * useful_s)
    tables["samples"]["offset"] += 0x1000 * SAMPLED * random.integers(
        0, FUNCTIONS // SAMPLED, len(tables["samples"]), numpy.uint64)
    tables["mpi_sites"] = by_rank(
        "mpi_sites", SITES, function=numpy.arange(SITES) % 3, module=1, calls=1000,
        offset=0x1000 * (1 + numpy.arange(SITES)), time_s=(mpi_s / SITES).repeat(SITES),
        transfer_s=0.5, bytes_sent=1 << 20)
    tables["traffic"] = by_rank("traffic", 2, messages=1000, bytes=1 << 20,
                                peer=numpy.stack([rank - 1, rank + 1], 1).ravel() % ranks)
    width_s = WINDOW_S / BINS
    tables["timeline"] = by_rank("timeline", BINS, begin_s=width_s * numpy.arange(BINS),
                                 width_s=width_s, useful_s=0.8 * width_s,
                                 mpi_s=random.uniform(0, 0.2 * width_s, ranks * BINS))
    return write_arrays(path, tables, chunks=True, shuffle=True, compression=1, fletcher32=True)
