"""What the start and end of a job cost, and the start of a process that is not profiled."""

import random
from statistics import median

from cost_setup import Bench, median_with_interval, print_table
from site_start import unprofiled_starts

RESAMPLES = 2000
WORTH_COMPARING_S = 0.002


def ratio_of_medians(ours: list[float], theirs: list[float]) -> str:
    """With a 95% interval from resampling the rounds. One round's own ratio would not do, since the
    noise of a job is as large as what a tool adds to it."""
    chance, ratios = random.Random(0), []
    for _ in range(RESAMPLES):
        a, b = zip(*chance.choices(list(zip(ours, theirs)), k=len(ours)))
        ratios.append(median(a) / median(b) if median(b) > 0 else float("inf"))
    ratios.sort()
    low, high = ratios[RESAMPLES // 40], ratios[-1 - RESAMPLES // 40]
    return f"{median(ours) / median(theirs):.2f} ({low:.2f} to {high:.2f})"


def start_and_end(bench: Bench) -> None:
    jobs = bench.interleave([bench.none, bench.headroom, *bench.peers],
                            lambda tool: bench.run(tool, 2, [bench.events["gcc"], "empty"])[1],
                            3 * bench.rounds)
    bare = jobs.pop(bench.none.name)
    added = {tool: [its - alone for its, alone in zip(runs, bare)] for tool, runs in jobs.items()}
    rows = [["", "added ms", "Headroom over it"]]
    for tool, seconds in added.items():
        middle, low, high = (1e3 * each for each in median_with_interval(seconds))
        compares = tool != bench.headroom.name and median(seconds) > WORTH_COMPARING_S
        rows.append([tool, f"{middle:.0f} ({low:.0f} to {high:.0f})",
                     ratio_of_medians(added[bench.headroom.name], seconds) if compares else ""])
    print_table(f"Start and end of an empty 2-rank job, which takes {1e3 * median(bare):.0f} ms",
                rows)
    unprofiled_starts(bench.prefix, bench.folder)
