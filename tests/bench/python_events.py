"""The program that cost_of_python.py measures. It prints lines of a name and a number."""

from time import perf_counter_ns, thread_time_ns

from mpi4py import MPI

SPIN_NS, SENDS = 500_000_000, 20000
# A longer gap is another process's turn on the core.
LEAST_GAP_NS, MOST_GAP_NS = 2000, 300_000


def percent_lost(depth: int) -> float:
    """The share of a spin that goes to gaps between two readings of the clock."""
    if depth > 2:
        return percent_lost(depth - 1)
    lost, cpu_start = 0, thread_time_ns()
    start = last = perf_counter_ns()
    while last - start < SPIN_NS:
        now = perf_counter_ns()
        lost += now - last if LEAST_GAP_NS < now - last < MOST_GAP_NS else 0
        last = now
    return 100 * lost / (thread_time_ns() - cpu_start)


def send_ns() -> float:
    send, data, nobody = MPI.COMM_WORLD.Send, bytearray(8), MPI.PROC_NULL
    start = perf_counter_ns()
    for _ in range(SENDS):
        send(data, nobody)
    return (perf_counter_ns() - start) / SENDS


for _ in range(5):
    print("send", send_ns())
print("lost_shallow", percent_lost(3))
print("lost_deep", percent_lost(30))
