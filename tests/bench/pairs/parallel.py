"""Waits between ranks and between threads."""

from pairs import Pair

BUILD = "mpicc -O2 -g -fopenmp $PROGRAMS/pairs.c -o pairs"
EVEN_THREADS = "mpirun -n 1 --bind-to none ./pairs thread-imbalance fixed"
ALONE = "mpirun -n 1 --bind-to none ./pairs many-sums fixed"
BESIDE_LOOP = f"taskset -c 0 yes >/dev/null & taskset -c 0 {ALONE}; kill $!"


def on_ranks(name: str, kind: str, fix: str) -> Pair:
    command = f"mpirun -n 2 ./pairs {name}"
    return Pair(name, kind, fix, f"{command} flawed", f"{command} fixed", BUILD)


def on_threads(name: str, kind: str, fix: str) -> Pair:
    command = f"mpirun -n 1 --bind-to none ./pairs {name}"
    return Pair(name, kind, fix, f"{command} flawed", f"{command} fixed", BUILD, threads=2)


PAIRS = [
    on_ranks("rank-imbalance", "rank_imbalance", "Rows dealt out in turn"),
    on_ranks("moving-imbalance", "serialisation", "Each step balanced"),
    on_ranks("pipeline", "serialisation", "A message for each row"),
    on_threads("thread-imbalance", "thread_imbalance", "`schedule(static,1)`"),
    on_threads("serial-code", "serial_code", "The serial loop made parallel"),
    on_threads("locks", "locks", "Work moved out of `critical`"),
    on_threads("tiny-regions", "openmp_overhead", "One region for many"),
    on_ranks("many-sums", "network", "One `MPI_Allreduce` for many"),
    on_ranks("whole-field", "network", "Only the edge is sent"),
    on_ranks("small-mpi-writes", "mpi_io", "One call for each step"),
    Pair("one-core", "shared_core|oversubscribed", "A core for each thread",
         f"OMP_PLACES={{0}} {EVEN_THREADS}", EVEN_THREADS, BUILD, threads=2),
    Pair("neighbour", "displaced", "No other process on the core",
         f"sh -c '{BESIDE_LOOP}'", f"taskset -c 0 {ALONE}", BUILD),
]
