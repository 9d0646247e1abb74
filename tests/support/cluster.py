"""A profile of any size that has every kind of table, with one straggling rank.

Every thread is useful for 6 s of 10, less 0.1 s for each slot, but the straggler's for 3 s more.
Ranks send 1,000 bytes to the next one. Nodes have 2 sockets of 16 cores, of which 2 are idle.
"""

import numpy

from support.synthetic import OPENMP, Synthetic, rows_array, table_array, write_arrays

WINDOW_S, THREADS, RANKS_IN_NODE, CORES, BINS = 10, 5, 6, 32, 16


def shared_tables(ranks):
    run = Synthetic(ranks=ranks, mpi_library="Test MPI 1.0")
    run.add("machines", machine=1, architecture="x86_64")
    for pu in range(CORES):
        run.add("pus", machine=1, pu=pu, core=pu, numa=pu // 16, socket=pu // 16)
    solve = run.function("solve", file="/src/cg.c", line=42)
    run.mpi_function("MPI_Sendrecv", "point-to-point")
    return {table: rows_array(table, rows) for table, rows in run.tables.items()}, solve


def cluster(path, ranks, straggler):
    arrays, solve = shared_tables(ranks)

    def add(table, rank, **columns):
        arrays[table] = table_array(table, len(rank), rank=rank, **columns)

    each = numpy.arange(ranks)
    hosts = numpy.char.mod("node%d", each // RANKS_IN_NODE)
    add("ranks", each, host=hosts, program="/opt/app", window_s=WINDOW_S, total_s=11, complete=1)
    add("nodes", each[::RANKS_IN_NODE], host=hosts[::RANKS_IN_NODE], machine=1, allowed="0-30")
    add("traffic", each, peer=(each + 1) % ranks, messages=10, bytes=1000)
    add("mpi_sites", each, calls=10, time_s=4 - 3 * (each == straggler), bytes_sent=1000, **solve)

    rank, slot = numpy.divmod(numpy.arange(ranks * THREADS), THREADS)
    outside_s = 6 + 3 * (rank == straggler)
    useful_s, pu = outside_s - slot / 10, rank % RANKS_IN_NODE * THREADS + slot
    add("threads", rank, thread=slot, role=OPENMP * (slot > 0), team_member=1, useful_s=useful_s,
        omp_imbalance_s=slot / 10, mpi_s=(WINDOW_S - outside_s) * (slot == 0), cpu_s=useful_s,
        mpi_idle_s=(WINDOW_S - outside_s) * (slot > 0), binding=pu.astype("S"))
    add("thread_pus", rank, thread=slot, pu=pu, cpu_s=useful_s)
    add("samples", rank, thread=slot, samples=250 * useful_s, cpu_s=useful_s, **solve)

    rank, step = numpy.divmod(numpy.arange(ranks * BINS), BINS)
    width_s, useful = WINDOW_S / BINS, 0.58 + 0.3 * (rank == straggler)
    add("timeline", rank, begin_s=step * width_s, width_s=width_s, useful_s=useful * width_s,
        mpi_s=(0.98 - useful) * width_s, thread_wait_s=0.02 * width_s)
    return write_arrays(path, arrays)
