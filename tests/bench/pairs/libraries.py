"""Slow BLAS libraries. OpenBLAS is downloaded and unpacked, so that the system keeps its own."""

from pathlib import Path
from typing import Any

from pairs import Pair

BUILD = ("$PROGRAMS/../testbed/unpack-blas blas && "
         "gcc -O2 -g $PROGRAMS/blas_calls.c -o blas_calls -llapack -lblas && "
         "gcc -O2 -g -fopenmp $PROGRAMS/blas_calls.c -o blas_threads -llapack -lblas")
FOLDER = "/usr/lib/x86_64-linux-gnu"
REFERENCE = f"LD_LIBRARY_PATH={FOLDER}/blas:{FOLDER}/lapack"
SERIAL = "LD_LIBRARY_PATH=blas/openblas-serial"
# Debian's OpenBLAS is older than some CPUs, for which it would take its generic kernels.
CORE = "SkylakeX" if "avx512dq" in Path("/proc/cpuinfo").read_text() else "Haswell"
TUNED = f"{SERIAL} OPENBLAS_CORETYPE={CORE}"

PRINCIPAL_AXES = """
import numpy
points = numpy.random.default_rng(1).normal(size=(3000, 200))
for step in range(12):
    values, axes = numpy.linalg.eigh(points.T @ points)
    points = numpy.sin(points @ axes)
"""

# Eight atoms of silicon.
SILICON = """
&control
  pseudo_dir = '/usr/share/espresso/pseudo', disk_io = 'none'
/
&system
  ibrav = 1, celldm(1) = 10.2, nat = 8, ntyp = 1, ecutwfc = 20, nbnd = 32
/
&electrons
/
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0 .5 .5
Si .5 0 .5
Si .5 .5 0
Si .25 .25 .25
Si .25 .75 .75
Si .75 .25 .75
Si .75 .75 .26
K_POINTS automatic
2 2 2 1 1 1
"""


def switch(name: str, command: str, **options: Any) -> Pair:
    return Pair(name, "slow_library", "OpenBLAS for the reference BLAS", f"{REFERENCE} {command}",
                f"{TUNED} {command}", BUILD, **options)


PAIRS = [
    switch("numpy-axes", "/usr/bin/python3 axes.py", files={"axes.py": PRINCIPAL_AXES}),
    switch("espresso", "pw.x -in si.in", files={"si.in": SILICON},
           needs=["pw.x", "/usr/share/espresso/pseudo"]),
    switch("blas-tiny", "./blas_calls dgemm_t 3 15000000", trap=True),
    switch("blas-vectors", "./blas_calls ddot 12000000 80", trap=True),
    switch("blas-one-column", "./blas_calls dgemm_t 3000 150 1", trap=True),
    Pair("blas-kernels", "slow_library", "The advised `OPENBLAS_CORETYPE`",
         f"{SERIAL} OPENBLAS_CORETYPE=Prescott ./blas_calls dgetrf 1200 12",
         f"{TUNED} ./blas_calls dgetrf 1200 12", BUILD),
    Pair("blas-threads", "slow_library", "The advised `OPENBLAS_NUM_THREADS`",
         f"LD_LIBRARY_PATH=blas/openblas-pthread OPENBLAS_CORETYPE={CORE} OMP_PROC_BIND=false "
         "./blas_threads dgetrf 400 200", build=BUILD, threads=2),
]
