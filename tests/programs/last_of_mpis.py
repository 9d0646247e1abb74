"""Looks into each MPI, and uses only the last, which is an MPICH: last_of_mpis.py LIBRARY...

A "+" before a library puts it in the global scope."""

import ctypes
import sys

WORLD = 0x44000000

for name in sys.argv[1:]:
    mpi = ctypes.CDLL(name.lstrip("+"), ctypes.RTLD_GLOBAL if name[0] == "+" else ctypes.RTLD_LOCAL)
    assert mpi.MPI_Init and mpi.MPI_Barrier and mpi.MPI_Finalize
mpi.MPI_Init(None, None)
for _ in range(5):
    assert mpi.MPI_Barrier(WORLD) == 0
mpi.MPI_Finalize()
print("done")
