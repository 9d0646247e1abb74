"""Memory before the final write, and how it and the file grow with the job."""

from statistics import median

from cost_setup import Bench, figures, print_table


def added_kib(bench: Bench, ranks: int, threads: int, seconds: float) -> float:
    """Peak resident memory of the median rank, less that without a tool."""
    command = [bench.events["gcc"], "memory", str(seconds)]
    bare, ours = (median(figures(bench.run(tool, ranks, command, threads)[0], "peak_kib"))
                  for tool in (bench.none, bench.headroom))
    return ours - bare


def memory(bench: Bench) -> None:
    rows = []
    for seconds in (1.5, 15):
        alone, threaded = added_kib(bench, 2, 1, seconds), added_kib(bench, 1, 33, seconds)
        rows.append([f"{seconds} s", f"{alone / 1024:.1f}", f"{(threaded - alone) / 32:.0f}"])
    print_table("Added peak memory", [["length of the run", "MiB a rank", "KiB a thread"], *rows])

    rows = []
    for ranks in (8, 64):
        # Each rank gets the same CPU time, and so as many samples.
        kib = added_kib(bench, ranks, 1, ranks / 8)
        size = (bench.scratch / "profile.h5").stat().st_size
        rows.append([str(ranks), f"{kib / 1024:.1f}", f"{size / 1024:.0f}",
                     f"{size / 1024 / ranks:.1f}"])
    print_table("Growth with ranks", [["ranks", "MiB a rank", "file KiB", "KiB a rank"], *rows])
