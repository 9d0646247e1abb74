"""What real programs pay, by their own timers."""

import json
import re
import subprocess
from pathlib import Path

from cost_setup import HERE, Bench, median_with_interval, print_table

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


def own_time(output: str) -> float:
    """The length of the main loop, as LAMMPS or GROMACS reports it."""
    found = re.search(r"Loop time of (\S+)|Time: +\S+ +(\S+)", output)
    assert found, output
    return float(found[1] or found[2])


def counted_cost(bench: Bench) -> str:
    """The last profile's events times the cost of each, which no noise hides."""
    done = subprocess.run([bench.prefix / "bin/headroom", "report", "--format", "json",
                           bench.scratch / "profile.h5"], check=True, capture_output=True)
    report = json.loads(done.stdout)
    if not {"send", "region", "second"} <= set(bench.added_ns):
        return "needs the parts mpi, openmp and background"
    run = report["run"]
    calls = sum(row["calls"] for row in report["mpi"]) / run["ranks"]
    regions = sum(row["starts"] for row in report["regions"]) / run["ranks"]
    call_ns = max(bench.added_ns["send"], bench.added_ns["allreduce"])
    cost_ns = (calls * call_ns + regions * bench.added_ns["region"] +
               run["elapsed_s"] * bench.added_ns["second"])
    return (f"{1e-7 * cost_ns / run['elapsed_s']:.2f}%: {calls:.0f} calls, {regions:.0f} regions "
            f"in {run['elapsed_s']:.1f} s")


def real_programs(bench: Bench) -> None:
    rows = [["", "tool", "time ratio", "95% interval", "events x cost"]]
    jobs = [("LAMMPS, 32,000 atoms", 2, 1, melt(bench, 20, 100), [bench.headroom]),
            ("GROMACS water box", 1, 2, water_box(bench), [bench.headroom]),
            ("LAMMPS, 256 atoms", 2, 1, melt(bench, 4, 5000), [*bench.peers, bench.headroom])]
    for title, ranks, threads, command, tools in jobs:
        times = bench.interleave([bench.none, *tools],
                                 lambda tool: own_time(bench.run(tool, ranks, command, threads)[0]))
        bench.run(bench.headroom, ranks, command, threads)
        for tool in tools:
            middle, low, high = median_with_interval(
                [its / bare for its, bare in zip(times[tool.name], times[bench.none.name])])
            rows.append([title, tool.name, f"{middle:.3f}", f"{low:.3f} to {high:.3f}",
                         counted_cost(bench) if tool is bench.headroom else ""])
    print_table("Real programs, by their own timers, against no tool", rows)
