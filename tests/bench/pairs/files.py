"""File I/O and polling."""

from pairs import Pair


def alone(name: str, fix: str) -> Pair:
    return Pair(name, "file_io", fix, f"./io {name} flawed", f"./io {name} fixed",
                "gcc -O2 -g $PROGRAMS/io_pairs.c -o io")


def on_ranks(name: str, kind: str, fix: str) -> Pair:
    command = f"mpirun -n 2 ./mpi_io {name}"
    return Pair(name, kind, fix, f"{command} flawed", f"{command} fixed",
                "mpicc -O2 -g -DWITH_MPI $PROGRAMS/io_pairs.c -o mpi_io")


PAIRS = [
    alone("small-writes", "`fwrite`"),
    alone("small-reads", "`fread`"),
    alone("fsyncs", "One `fsync` at the end"),
    alone("synchronous", "No `O_SYNC`"),
    alone("many-files", "One file"),
    alone("reopening", "The file stays open"),
    alone("flushing", "No `fflush`"),
    alone("text", "`fwrite` for `fprintf`"),
    on_ranks("one-writer", "file_io", "Each rank writes its half"),
    on_ranks("oversleeping", "polling", "`MPI_Wait`"),
]
