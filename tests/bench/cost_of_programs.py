"""What the main loops of real programs pay, by the clock."""

import json
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from cost_setup import HERE, Bench, Tool, median_with_interval, print_table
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
    return bench.interleave(program.tools, run_pair)


def own_estimate(bench: Bench, ranks: int, command: list[str | Path], threads: int = 1) -> str:
    """What a report says of Headroom's cost, in a run that has the machine to itself."""
    bench.run(bench.headroom, ranks, command, threads)
    done = subprocess.run([bench.prefix / "bin/headroom", "report", "--format", "json",
                           bench.scratch / "profile.h5"], check=True, capture_output=True)
    run = json.loads(done.stdout)["run"]
    return f"{run['own_cost_s'] / run['elapsed_s']:.2%} of {run['elapsed_s']:.1f} s"


def real_programs(bench: Bench) -> None:
    control = Tool("no tool again")
    unsampled = Tool("Headroom without samples",
                     {**bench.headroom.variables, "HEADROOM_SAMPLE_RATE": "0"})
    lammps = ("Step ", "Loop time")
    # Otherwise FFTW times its plans and chooses others in each run.
    gromacs = [*water_box(bench), "-reprod", "-nsteps", "1000", "-noconfout"]
    programs = [
        Program("GROMACS water box", 1, 2, gromacs, ("starting mdrun", "Core t"),
                [control, bench.headroom, unsampled]),
        Program("LAMMPS, 32,000 atoms", 2, 1, melt(bench, 20, 200), lammps, [bench.headroom]),
        Program("LAMMPS, 256 atoms", 2, 1, melt(bench, 4, 10000), lammps,
                [bench.headroom, *bench.peers])]
    for program in programs:
        rows = [["", "time ratio", "95% interval", "the report's estimate"]]
        for name, ratios in time_ratios(bench, program).items():
            middle, low, high = median_with_interval(ratios)
            estimate = (own_estimate(bench, program.ranks, program.command, program.threads)
                        if name == bench.headroom.name else "")
            rows.append([name, f"{middle:.3f}", f"{low:.3f} to {high:.3f}", estimate])
        print_table(f"Main loop of {program.title}, against no tool", rows)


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
