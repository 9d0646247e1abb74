"""Memory before the final write, and how it and the file grow with the job."""

from statistics import median

from cost_setup import Bench, Tool, figures, print_table


def added_kib(bench: Bench, ranks: int, threads: int, seconds: float) -> float:
    """Peak resident memory of the median rank, less that without a tool."""
    command = [bench.events["gcc"], "memory", str(seconds)]
    bare, ours = (median(figures(bench.run(tool, ranks, command, threads)[0], "peak_kib"))
                  for tool in (bench.none, bench.headroom))
    return ours - bare


def paths(bench: Bench) -> None:
    def peak_mib(tool: Tool, seconds: int) -> float:
        output = bench.run(tool, 2, [bench.events["gcc"], "paths", str(seconds)])[0]
        return median(figures(output, "peak_kib")) / 1024

    lengths = (5, 50)
    bare = peak_mib(bench.none, 1)
    print_table("Added peak MiB of a rank whose every sample has a new path of 30 frames",
                [["", *(f"{seconds} s" for seconds in lengths)],
                 *([tool.name, *(f"{peak_mib(tool, seconds) - bare:.2f}" for seconds in lengths)]
                   for tool in (bench.headroom, *bench.peers))])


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
