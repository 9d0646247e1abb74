"""A few generated runs that between them have every kind of finding."""

import re

from support.harness import ROOT
from support.memory import add_memory
from support.stays import Stays
from support.swept import DIVISIONS, KIB, MIB, TRIAD, Swept
from support.synthetic import FAULTS, Synthetic
from support.troubled import deadlocked, threaded


def documented_kinds():
    table = (ROOT / "docs/report.md").read_text().partition("| Basis | Kind |")[2]
    rows = table.partition("\n\n")[0].splitlines()[2:]
    return set(re.findall(r"`(\w+)`", " ".join(row.split("|")[2] for row in rows)))


def ranks_that_wait():
    run = Stays()
    for rank, mpi_s in enumerate([10, 14]):
        run.looked_at(20, dict(mpi_s=mpi_s, cpu_s=17, polling_s=3, failed_polls=200,
                               polled_waits=100))
        run.mpi_call("MPI_Allreduce", mpi_s - 3, rank=rank, transfer_s=1)
        run.mpi_call("MPI_File_write", 3, kind="io", rank=rank)
    return run


def one_paused():
    run = Synthetic()
    run.rank(0.8, own_cost_s=0.1)
    run.rank(0.6, paused_s=0.2)
    return run


def in_the_kernel():
    """On a busy node, where the tables' shares are of another run than the findings'."""
    run = Stays()
    run.looked_at(25, dict(cpu_s=17, useful_cpu_s=17, runnable_s=5, system_s=9, write_calls=10**7,
                           written_bytes=3 * 10**8))
    malloc = run.function("malloc", module="/lib/libc.so.6")
    add_memory(run, lambda share: 50, window_s=25, faults=10000,
               malloc_module=malloc["module"], malloc_offset=malloc["offset"])
    run.path("main", cpu_s=4)
    run.in_library("malloc", cpu_s=4)
    run.path("main", "save", cpu_s=3, activity=FAULTS, repeated=1)
    for name, seconds in [("a.dat", 2), ("b.dat", 1)]:
        run.stay("write", seconds, file=run.file(f"/out/{name}", size=30))
    run.stay("futex", 3)
    run.stay("clock_nanosleep", 3, blocked=True)
    return run


def placed(allowed, *threads, **rank):
    """Each thread is (PU, further columns), on two NUMA domains of two cores."""
    run = Synthetic()
    run.add("machines", machine=1)
    for pu in range(4):
        run.add("pus", machine=1, pu=pu, core=pu, numa=pu // 2, socket=pu // 2)
    run.add("nodes", host="node0", machine=1, allowed=allowed)
    run.rank(10, [{"binding": str(pu), **columns} for pu, columns in threads], **rank)
    for thread, (pu, columns) in enumerate(threads):
        run.add("thread_pus", thread=thread, pu=pu, cpu_s=columns.get("cpu_s", 10))
    return run


def wandering():
    run = placed("0-1", *[(pu, dict(binding="0-1", migrations=40)) for pu in range(2)])
    for thread, time in enumerate(list(run.tables["thread_pus"])):
        time["cpu_s"] = 5
        run.add("thread_pus", thread=thread, pu=1 - thread, cpu_s=5)
    return run


def beside_a_gpu_and_children():
    run = Synthetic()
    run.rank(10, [dict(looks=100)], children_cpu_s=4)
    run.function("cuCtxSynchronize", "/opt/libcuda.so.1")
    run.path("main", cpu_s=4)
    run.path("main", "solve", "cuCtxSynchronize", cpu_s=6)
    return run


def short_regions():
    run = Synthetic()
    run.rank(10, [dict(omp_overhead_s=5)] * 2)
    run.add("regions", starts=10**6, wall_s=10, omp_overhead_s=10, **run.function("axpy"))
    return run


def slow_code(folder):
    run = Swept(folder)
    for name, producer in [("a.c", "GNU C17 12.2.0 -O2 -g"), ("b.c", "GNU C17 12.2.0 -O0 -g"),
                           ("", "GCC: (Debian 12.2.0) 12.2.0")]:
        run.add("sources", module=run.module(), file=name, producer=producer)
    run.sweep("streaming", TRIAD, 2, 200 * MIB, iteration_s=2e-9)
    run.sweep("dividing", DIVISIONS, 2, 4 * KIB, phase=1)
    for name in ["unoptimised", "stripped"]:
        run.sample(run.function(name), 1.5)
    for function, source in zip(run.tables["functions"], [0, 0, 1, 2]):
        function["source"] = source
    run.sample(run.function("dgemm_kernel_PRESCOTT", "/opt/libopenblas.so.0"), 2)
    return run


def with_threads(*threads, **notes):
    run = Synthetic()
    run.rank(10, threads)
    for topic, text in notes.items():
        run.add("notes", topic=topic, text=text)
    return run


def runs_with_every_finding(folder):
    half = dict(cpu_s=5, useful_cpu_s=5, runnable_s=5)
    return [threaded(), deadlocked(), ranks_that_wait(), one_paused(), in_the_kernel(),
            beside_a_gpu_and_children(), short_regions(), slow_code(folder),
            placed("0-3", (0, half), (0, half)), placed("0", (0, half), (0, half)),
            placed("0-3", (0, half), cpu_quota=0.5, throttled_s=5),
            placed("0-3", (0, {}), (2, {})), wandering(),
            with_threads({}, dict(omp_overhead_s=0.55, lock_s=0.55, idle_s=0.55,
                                  omp_imbalance_s=0.55)),
            with_threads({}, {}, openmp="the runtime hides its waits")]
