"""The calls of calls.c, through mpi4py."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
other = 1 - world.rank
sent, received = array("d", [0] * 256), array("d", [0] * 256)
for _ in range(100):
    if world.rank == 0:
        world.Send(sent, other)
    else:
        world.Recv(received, other)
for _ in range(30):
    MPI.Request.Waitall([world.Irecv([received, 16, MPI.DOUBLE], other),
                         world.Isend([sent, 16, MPI.DOUBLE], other)])
gathered = array("i", [world.rank + 1] * 2)
for _ in range(7):
    world.Allgather(MPI.IN_PLACE, gathered)
assert list(gathered) == [1, 2]
