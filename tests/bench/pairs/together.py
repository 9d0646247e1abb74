"""The headline, for several faults at once; and faults that another rank's work hides."""

from pairs import ALL_FINDINGS, Pair

BUILD = ("mpicc -O3 -march=native -mprefer-vector-width=512 -fno-tree-vectorize -g -fopenmp "
         "$PROGRAMS/several_faults.c -o several")


def planted(faults: str, kind: str = ALL_FINDINGS, fix: str = "All mended") -> Pair:
    threads = 2 if "serial" in faults else 1
    launcher = "mpirun -n 1 --bind-to none" if threads > 1 else "mpirun -n 2"
    command = f"{launcher} ./several {faults}"
    return Pair(faults.replace(",", "+"), kind, fix, f"{command} flawed", f"{command} fixed", BUILD,
                threads, trap="off-path" in faults)


PAIRS = [
    planted("uneven,scalar"),
    planted("serial,scalar"),
    planted("faults,scalar"),
    planted("uneven,faults,writes"),
    planted("serial,faults,scalar"),
    planted("off-path,faults", "page_faults", "One mapping, on a rank that waits anyway"),
    planted("off-path,scalar", "vectorise_loop", "Vectorised, likewise"),
]
