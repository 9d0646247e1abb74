"""The calls of calls.c, through ctypes: calls_by_handle.py LIBRARY local|global.

With "local", a first look at the library unloads it again."""

import _ctypes
import ctypes
import mmap
import sys
from ctypes import byref, c_char, c_double, c_int, c_void_p

if sys.argv[2] == "local":
    first = ctypes.CDLL(sys.argv[1])
    assert hasattr(first, "MPI_Init") and hasattr(first, "MPI_Send")
    _ctypes.dlclose(first._handle)
    in_its_place = [mmap.mmap(-1, 1 << 20) for _ in range(64)]
mpi = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL if sys.argv[2] == "global" else ctypes.RTLD_LOCAL)
if hasattr(mpi, "ompi_mpi_comm_world"):
    WORLD, DOUBLE, INT = (byref(c_char.in_dll(mpi, f"ompi_mpi_{name}"))
                          for name in ("comm_world", "double", "int"))
    Request = c_void_p
elif hasattr(mpi, "MPIR_Dup_fn"):
    WORLD, DOUBLE, INT, Request = 0x44000000, 0x4c00080b, 0x4c000405, c_int
else:
    WORLD, DOUBLE, INT, Request = c_void_p(0x101), c_void_p(0x214), c_void_p(0x209), c_void_p

sent, received, statuses = (c_double * 256)(), (c_double * 256)(), (c_int * 32)()
rank, requests, gathered = c_int(), (Request * 2)(), (c_int * 2)()
mpi.MPI_Init(None, None)
mpi.MPI_Comm_rank(WORLD, byref(rank))
other = 1 - rank.value
for _ in range(100):
    if other:
        mpi.MPI_Send(sent, 256, DOUBLE, other, 0, WORLD)
    else:
        mpi.PMPI_Recv(received, 256, DOUBLE, other, 0, WORLD, statuses)
for _ in range(30):
    mpi.MPI_Irecv(received, 16, DOUBLE, other, 1, WORLD, requests)
    mpi.MPI_Isend(sent, 16, DOUBLE, other, 1, WORLD, byref(requests, ctypes.sizeof(Request)))
    mpi.MPI_Waitall(2, requests, statuses)
for _ in range(7):
    mpi.MPI_Allgather(byref(c_int(rank.value + 1)), 1, INT, gathered, 1, INT, WORLD)
mpi.MPI_Finalize()
assert list(gathered) == [1, 2]
