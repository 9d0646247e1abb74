"""Generated profiles with call paths, for flame graphs, exports and sets of runs."""

from support.sets import save
from support.synthetic import CUT, Synthetic

# The seconds of each stack of two_ranks(), on rank 0 and on rank 1.
STACKS = {
    "main;solve;dot": (4, 2),
    "main;solve": (1, 1),
    "main;solve;exp": (1, 0),
    "main;solve;MPI_Allreduce": (2, 6),
    "main;output;dot": (1, 1),
    "[unknown callers];lost": (1, 0),
}


def stacks_of(*ranks):
    sums = {stack: sum(seconds[rank] for rank in ranks) for stack, seconds in STACKS.items()}
    return {stack: seconds for stack, seconds in sums.items() if seconds}


def two_ranks():
    """Ranks spin inside MPI, so that time is both sampled and timed."""
    run = Synthetic()
    run.function("solve", file="/src/cg.c", line=42)
    run.function("exp", "/usr/lib/libm.so.6")
    progress = run.function("opal_progress", "/usr/lib/libopen-pal.so.40")
    for rank, mpi_s in enumerate(STACKS["main;solve;MPI_Allreduce"]):
        run.rank(10, [{"mpi_s": mpi_s}])
        run.mpi_path("main", "solve", call="MPI_Allreduce", time_s=mpi_s, rank=rank)
        run.path("main", "solve", progress, cpu_s=mpi_s, rank=rank, state="mpi")
        for stack, seconds in stacks_of(rank).items():
            frames = [CUT if name.startswith("[") else name for name in stack.split(";")]
            if "MPI" not in stack:
                run.path(*frames, cpu_s=seconds, rank=rank)
    return run


def with_paths(*ranks, **columns):
    """A run from a {"main;solve": seconds} for each rank. A path may end in an MPI function."""
    run = Synthetic(**columns)
    for rank, paths in enumerate(ranks):
        mpi_s = sum(seconds for path, seconds in paths.items() if ";MPI_" in path)
        run.rank(sum(paths.values()), [{"mpi_s": mpi_s}])
        for path, seconds in paths.items():
            *callers, last = path.split(";")
            if last.startswith("MPI_"):
                run.mpi_path(*callers, call=last, time_s=seconds, rank=rank)
            else:
                run.path(*callers, last, cpu_s=seconds, rank=rank)
    return run


def repeated(folder, *ranks, factors=(0.99, 1, 1.01)):
    """Repeats of such a run, with all times multiplied by each factor."""
    for factor in factors:
        scaled = [{path: seconds * factor for path, seconds in paths.items()} for paths in ranks]
        save(with_paths(*scaled), folder / f"{len(ranks)}-{factor}.h5")
    return folder
