#!/usr/bin/python3
"""Sets inclusive shares of LAMMPS, GROMACS and hpcc against perf's and the programs' own timers.

    tests/bench/path_accuracy.py PREFIX

perf samples the very run that Headroom does, and unwinds it afterwards. Give it a still machine.
"""

import argparse
import collections
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import]
from cost_of_programs import hpcc, melt, water_box
from cost_setup import Bench, Tool, print_table

Report = dict[str, Any]
# By a timer's name: its seconds, and the share of the run that Headroom gives the same work.
Timers = dict[str, tuple[float, float]]
PERF = "perf record -q --no-inherit -e cpu-clock -F 199 --call-graph dwarf,60000"
# perf cannot unwind from the stack on which the profile is written.
ENDING = re.compile("MPI_Finalize|hr_finish_profile")


def perf_shares(data: list[Path], profile: Path) -> tuple[dict[str, float], float]:
    """Inclusive shares between MPI_Init and MPI_Finalize, by the profile's names for addresses,
    and the share of paths that perf completed."""
    with h5py.File(profile) as file:
        modules = {row["module"]: os.path.realpath(row["path"].decode())
                   for row in file["modules"][:]}
        extents = [(modules[row["module"]], row["offset"], row["size_bytes"], row["name"].decode())
                   for row in file["functions"][:]]
    names: dict[tuple[str, int], str] = {}
    hits: collections.Counter[str] = collections.Counter()
    total = complete = 0
    for path in data:
        script = subprocess.run(["perf", "script", "-i", path, "--no-inline", "-F", "ip,sym,dso"],
                                check=True, capture_output=True, text=True).stdout
        samples = script.split("\n\n")
        start = max((at for at, text in enumerate(samples) if "MPI_Init" in text), default=-1)
        for sample in takewhile(lambda text: not ENDING.search(text), samples[start + 1:]):
            frames = [(module, int(address, 16))
                      for address, module in re.findall(r"(?m)^\s*(\w+) .*\((.*)\)$", sample)]
            for frame in frames:
                if frame not in names:
                    names[frame] = next((name for module, offset, size, name in extents
                                         if module == frame[0] and 0 <= frame[1] - offset < size),
                                        "")
            hits.update({names[frame] for frame in frames})
            total += 1
            complete += "__libc_start" in sample
    return {name: hits[name] / total for *_, name in extents}, complete / total


def share(report: Report, name: str) -> float:
    """A function's OpenMP bodies bear its name, and its own share holds them already."""
    return float(sum(row["inclusive_coverage"] for row in report["functions"]
                     if name in row["name"] and "[OpenMP body" not in row["name"]))


def number(pattern: str, text: str) -> float:
    found = re.search(pattern, text)
    assert found, pattern
    return float(found[1])


def lammps_timers(report: Report, output: str, folder: Path) -> Timers:
    work = {"Pair": ["PairLJCut::compute("], "Neigh": ["Neighbor::build("],
            "Comm": [f"CommBrick::{part}(" for part in ("forward_comm", "reverse_comm", "exchange",
                                                        "borders")]}
    return {timer: (number(rf"{timer} +\|[^|]+\| (\S+)", output),
                    sum(share(report, name) for name in names)) for timer, names in work.items()}


def gromacs_timers(report: Report, output: str, folder: Path) -> Timers:
    work = {"Force": "::dispatchNonbondedKernel(", "PME mesh": "gmx_pme_do(",
            "Neighbor search": "::constructPairlist("}
    log = (folder / "md.log").read_text()
    return {timer: (number(rf"\n {timer} +\d+ +\d+ +\d+ +(\S+)", log), share(report, name))
            for timer, name in work.items()}


def hpcc_timers(report: Report, output: str, folder: Path) -> Timers:
    """The program is stripped, so its parts are known by what they call."""
    text = (folder / "hpccoutf.txt").read_text()
    shares = {tuple(row["path"].split(";")): row["inclusive_coverage"]
              for row in report["call_paths"]}
    # The function that HPL times is three calls below main.
    solver = next(path[:4] for path in shares if "cblas_dtrsm" in path)
    flops = 2e-9 * number(r"DGEMM_N=(\d+)", text) ** 3
    return {
        "HPL": (number(r"HPL_time=(\S+)", text), shares[solver]),
        "DGEMM": (flops / number(r"StarDGEMM_Gflops=(\S+)", text) +
                  flops / number(r"SingleDGEMM_Gflops=(\S+)", text) / report["run"]["ranks"],
                  sum(part for path, part in shares.items()
                      if path[-1] == "cblas_dgemm" and path[:2] != solver[:2])),
        "RandomAccess": (sum(map(float, re.findall(r"MPIRandomAccess\w*_time=(\S+)", text))),
                         sum(shares[path[:-1]] for path in shares if path[-1] == "MPI_Testany"))}


def compare(bench: Bench, title: str, command: list[str | Path],
            timers: Callable[[Report, str, Path], Timers]) -> None:
    with_perf = ["sh", "-c", f'exec {PERF} -o perf-$$.data "$@"', "sh", "env",
                 *(f"{name}={value}" for name, value in bench.headroom.variables.items())]
    output = bench.run(Tool("perf"), 2, [*with_perf, *command])[0]
    profile = bench.scratch / "profile.h5"
    report = json.loads(subprocess.run(
        [bench.prefix / "bin/headroom", "report", "--all", "--format", "json", profile],
        check=True, capture_output=True).stdout)
    perfs, complete = perf_shares(list(bench.scratch.glob("perf-*.data")), profile)
    # The tree leaves out or merges the runtimes' own frames.
    pairs = {row["name"]: (float(row["inclusive_coverage"]), perfs[row["name"]])
             for row in report["functions"]
             if row["name"] in perfs and row["category"] not in ("mpi", "openmp") and
             "libheadroom" not in row["module"] and
             max(row["inclusive_coverage"], perfs[row["name"]]) > 0.02}
    worst = sorted(pairs, key=lambda name: -abs(pairs[name][0] - pairs[name][1]))[:3]
    rows = [(f"perf: {name[:50]}", *pairs[name]) for name in worst]
    rows += [(f"timer: {timer}", ours, seconds / report["run"]["elapsed_s"])
             for timer, (seconds, ours) in timers(report, output, bench.scratch).items()]
    print_table(f"{title}: {report['unwinding']['complete_paths']:.2%} of the time has a complete "
                f"path, and {complete:.1%} for perf. Of {len(pairs)} functions, the furthest",
                [["", "Headroom", "other", "points"],
                 *([name, f"{ours:.1%}", f"{other:.1%}", f"{100 * (ours - other):+.1f}"]
                   for name, ours, other in rows)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prefix", type=Path, help="a Headroom that was built for Open MPI")
    prefix = parser.parse_args().prefix.resolve()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(prefix, Path(folder), [], 1)
        compare(bench, "LAMMPS", melt(bench, 20, 1500), lammps_timers)
        compare(bench, "GROMACS", [*water_box(bench, threads=1), "-nsteps", "6000"], gromacs_timers)
        compare(bench, "hpcc", hpcc(bench), hpcc_timers)


if __name__ == "__main__":
    main()
