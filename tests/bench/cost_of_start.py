"""What the start and end of a job cost, and the start of a process that is not profiled."""

from functools import partial
from statistics import median

from cost_of_programs import Program, melt, water_box, whole_and_loop_s
from cost_setup import Bench, median_with_interval, print_table, ratio_of
from site_start import unprofiled_starts

WORTH_COMPARING_S = 0.002


def empty_job(bench: Bench) -> None:
    jobs = bench.interleave([bench.none, bench.headroom, *bench.peers],
                            lambda tool: bench.run(tool, 2, [bench.events["gcc"], "empty"])[1],
                            2 * bench.rounds)
    bare = jobs.pop(bench.none.name)
    added = {tool: [its - alone for its, alone in zip(runs, bare)] for tool, runs in jobs.items()}
    rows = [["", "added ms", "Headroom over it"]]
    for tool, seconds in added.items():
        middle, low, high = (1e3 * each for each in median_with_interval(seconds))
        compares = tool != bench.headroom.name and median(seconds) > WORTH_COMPARING_S
        rows.append([tool, f"{middle:.0f} ({low:.0f} to {high:.0f})",
                     ratio_of(median, added[bench.headroom.name], seconds) if compares else ""])
    print_table(f"Start and end of an empty 2-rank job, which takes {1e3 * median(bare):.0f} ms",
                rows)


def real_jobs(bench: Bench) -> None:
    """The main loop is left out of each job's time, as its noise would hide the rest."""
    tools = [bench.none, bench.headroom]
    gromacs = [*water_box(bench), "-reprod", "-nsteps", "300", "-noconfout"]
    rows = [["", "whole job, s", "added ms", "of the job"]]
    for program in [
            Program("GROMACS water box", 1, 2, gromacs, ("starting mdrun", "Core t"), tools),
            Program("LAMMPS, 32,000 atoms", 2, 1, melt(bench, 20, 100), ("Step ", "Loop time"),
                    tools)]:
        alone, ours = bench.interleave(tools, partial(whole_and_loop_s, bench, program),
                                       max(bench.rounds // 2, 6)).values()
        middle, low, high = median_with_interval(
            [(its[0] - its[1]) - (bare[0] - bare[1]) for its, bare in zip(ours, alone)])
        whole_s = median(whole for whole, _ in alone)
        rows.append([program.title, f"{whole_s:.2f}",
                     f"{1e3 * middle:.0f} ({1e3 * low:.0f} to {1e3 * high:.0f})",
                     f"{middle / whole_s:.1%}"])
    print_table("Start and end of real jobs, with the closing line", rows)


def start_and_end(bench: Bench) -> None:
    empty_job(bench)
    real_jobs(bench)
    unprofiled_starts(bench.prefix, bench.folder)
