"""Loops that a rebuild vectorises, with their data at each level."""

from pairs import Pair

WIDEST = "-O3 -march=native -mprefer-vector-width=512"
SCALAR = "-O3 -march=native -fno-tree-vectorize"


def rebuilt(name: str, arguments: str, compiler: str = "gcc", before: str = SCALAR,
            more: str = "", threads: int = 1, trap: bool = False) -> Pair:
    source = "$PROGRAMS/arrays." + ("f90" if "gfortran" in compiler else "c")
    build = " && ".join(f"{compiler} -g {flags} {source} -o {name}-{version} -lm"
                        for version, flags in (("flawed", before), ("fixed", f"{WIDEST} {more}")))
    return Pair(name, "vectorise_loop", f"Rebuilt with vectors{more and f' and `{more}`'}",
                f"./{name}-flawed {arguments}", f"./{name}-fixed {arguments}", build, threads,
                trap=trap, needs=[compiler.split()[0]])


PAIRS = [
    rebuilt("series-in-l1", "series 8 500"),
    rebuilt("product-in-l2", "product 64 2000"),
    rebuilt("dot-in-l1", "dot 8 2000", more="-ffast-math"),
    rebuilt("three-loops", "series,divide,axpy 8 300", before="-O2"),
    rebuilt("series-openmp", "series 2000 1000", "gcc -fopenmp", threads=2),
    rebuilt("relax-fortran", "relax 8 2000", "gfortran -fno-inline"),
    rebuilt("product-in-memory", "product 100000 800", before="-O3", trap=True),
    rebuilt("recurrence", "recurrence 8 1000", trap=True),
]
