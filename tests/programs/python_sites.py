"""Rank 1 waits in exchange_halo, on behalf of solve and not of warm_up."""

import threading
import time

from mpi4py import MPI
from mpi4py.util import pkl5

world = MPI.COMM_WORLD


def exchange_halo():
    world.Barrier()  # halo


def write_checkpoint():
    world.Barrier()  # checkpoint
    world.Barrier()  # again


def warm_up():
    exchange_halo()


def solve():
    time.sleep(0.1 if world.rank == 0 else 0)
    exchange_halo()


def share():
    pkl5.Intracomm(world).bcast({"step": 1})  # pickled


def in_thread():
    world.Barrier()  # thread


warm_up()
for step in range(4):
    solve()
    write_checkpoint()
share()
thread = threading.Thread(target=in_thread)
thread.start()
thread.join()
for name in ["made_first", "made_again", "made_again"] * 5:
    names = {"world": world}
    exec(f"def {name}(): world.Barrier()", names)
    names.pop(name)()
