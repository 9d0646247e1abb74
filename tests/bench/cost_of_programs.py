"""What the main loops of real programs pay, by the clock."""

import json
import os
import random
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from cost_setup import ENVIRONMENT, HERE, Bench, Tool, median_with_interval, print_table, ratio_of
from turns import Job, take_turns

MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def melt(bench: Bench, cells: int, steps: int) -> list[str | Path]:
    """LAMMPS's melt example, with four atoms in each cell of a cube."""
    script = MELT.read_text().replace("0 10 0 10 0 10", f"0 {cells} " * 3)
    script = re.sub(r"(?m)^thermo\s.*", "thermo 0", re.sub(r"(?m)^run\s.*", f"run {steps}", script))
    path = bench.folder / f"melt{cells}"
    path.write_text(script)
    return ["lmp", "-log", "none", "-in", path]


def water_box(bench: Bench, threads: int = 2) -> list[str | Path]:
    subprocess.run([HERE.parent / "testbed/water-box", bench.folder / "water"], check=True)
    return ["gmx_mpi", "mdrun", "-ntomp", str(threads), "-s", bench.folder / "water/topol.tpr"]


def hpcc(bench: Bench) -> list[str | Path]:
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    settings = bench.folder / "hpccinf.txt"
    settings.write_text(re.sub(r"2 +Ps", "1 Ps", re.sub(r"1000 +Ns", "2000 Ns", example)))
    return ["sh", "-c", f"ln -sf {settings}; exec hpcc"]


@dataclass
class Program:
    title: str
    ranks: int
    threads: int
    command: list[str | Path]
    marks: tuple[str, str]  # What it prints as its main loop begins and ends.
    tools: list[Tool]
    rounds: int | None = None  # For one that is too long for the usual number.


def time_ratios(bench: Bench, program: Program) -> dict[str, list[float]]:
    """For each tool and round, its time over that of a job without a tool that ran beside it."""
    def run_pair(tool: Tool) -> float:
        bench.clear_scratch()
        order = random.sample([bench.none, tool], 2)
        jobs = {each.name: Job(bench.mpirun(each, program.ranks, program.command, program.threads),
                               program.ranks, bench.scratch / each.name, *program.marks)
                for each in order}
        take_turns(list(jobs.values()))
        return jobs[tool.name].seconds / jobs[bench.none.name].seconds
    return bench.interleave(program.tools, run_pair, program.rounds)


def whole_and_loop_s(bench: Bench, program: Program, tool: Tool) -> tuple[float, float]:
    bench.clear_scratch()
    printed: dict[str, float] = {}
    begun = time.perf_counter()
    with subprocess.Popen(bench.mpirun(tool, program.ranks, program.command, program.threads),
                          cwd=bench.scratch, env={**os.environ, **ENVIRONMENT}, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as job:
        for line in job.stdout or []:
            printed.update({mark: time.perf_counter() for mark in program.marks if mark in line})
    if job.returncode or len(printed) < 2:
        sys.exit(f"{program.title} failed under {tool.name}")
    return time.perf_counter() - begun, printed[program.marks[1]] - printed[program.marks[0]]


def quickest_tenth(seconds: list[float]) -> float:
    return sorted(seconds)[len(seconds) // 10]


def ratios_of_quick_runs(bench: Bench, program: Program) -> dict[str, str]:
    """Jobs one after the other, as users run them. Some of many short ones find the host calm."""
    loops = bench.interleave([bench.none, *program.tools],
                             lambda tool: whole_and_loop_s(bench, program, tool)[1],
                             3 * bench.rounds)
    alone = loops.pop(bench.none.name)
    return {name: ratio_of(quickest_tenth, seconds, alone, 3) for name, seconds in loops.items()}


def own_estimate(bench: Bench, ranks: int, command: list[str | Path], threads: int = 1) -> str:
    """What a report says of Headroom's cost, in a run that has the machine to itself."""
    bench.run(bench.headroom, ranks, command, threads)
    done = subprocess.run([bench.prefix / "bin/headroom", "report", "--format", "json",
                           bench.scratch / "profile.h5"], check=True, capture_output=True)
    run = json.loads(done.stdout)["run"]
    return f"{run['own_cost_s'] / run['elapsed_s']:.2%} of {run['elapsed_s']:.1f} s"


def ratios_in_turns(bench: Bench, program: Program) -> dict[str, str]:
    return {name: "{:.3f} ({:.3f} to {:.3f})".format(*median_with_interval(ratios))
            for name, ratios in time_ratios(bench, program).items()}


def real_programs(bench: Bench) -> None:
    control = Tool("no tool again")
    unsampled = Tool("Headroom without samples",
                     {**bench.headroom.variables, "HEADROOM_SAMPLE_RATE": "0"})
    lammps, mdrun = ("Step ", "Loop time"), ("starting mdrun", "Core t")
    # Otherwise FFTW times its plans and chooses others in each run.
    gromacs = [*water_box(bench), "-reprod", "-noconfout", "-nsteps"]
    for program, compare in [
            (Program("LAMMPS, 256 atoms, in the quickest tenth of runs", 2, 1,
                     melt(bench, 4, 10000), lammps, [control, bench.headroom, *bench.peers]),
             ratios_of_quick_runs),
            (Program("GROMACS water box, short, in turns", 1, 2, [*gromacs, "1000"], mdrun,
                     [control, bench.headroom, unsampled]), ratios_in_turns),
            (Program("GROMACS water box, long, in turns", 1, 2, [*gromacs, "6000"], mdrun,
                     [bench.headroom], rounds=6), ratios_in_turns),
            (Program("LAMMPS, 32,000 atoms, in turns", 2, 1, melt(bench, 20, 200), lammps,
                     [bench.headroom]), ratios_in_turns)]:
        ratios = compare(bench, program)
        estimate = own_estimate(bench, program.ranks, program.command, program.threads)
        print_table(f"Main loop of {program.title}, against no tool",
                    [["", "time ratio, with its 95% interval", "the report's estimate"],
                     *([name, ratio, estimate if name == bench.headroom.name else ""]
                       for name, ratio in ratios.items())])


def polling_program(bench: Bench) -> None:
    """Whole jobs, one after the other: hpcc prints nothing as it goes, and times itself."""
    command = hpcc(bench)
    alone, ours = bench.interleave([bench.none, bench.headroom],
                                   lambda tool: bench.run(tool, 2, command)[1]).values()
    middle, low, high = median_with_interval([its / bare for its, bare in zip(ours, alone)])
    print_table("A whole job that polls, against no tool",
                [["", "time ratio", "95% interval", "the report's estimate"],
                 ["hpcc", f"{middle:.3f}", f"{low:.3f} to {high:.3f}",
                  own_estimate(bench, 2, command)]])
