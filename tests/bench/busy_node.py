#!/usr/bin/python3
"""Compare what Headroom says beside two busy loops with the same program's run on free cores.

    tests/bench/busy_node.py PREFIX [CASE...]

Prints the table of docs/load.md. It takes two minutes, and wants two otherwise idle cores.
"""

import importlib
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
harness: Any = importlib.import_module("support.harness")
load: Any = importlib.import_module("support.load")

RUNS = 3
Report = dict[str, Any]


class Case(NamedTuple):
    arguments: str
    ranks: int
    kind: str = ""


CASES = {
    "even-ranks": Case("rank-skew 2,2", 2),
    "uneven-ranks": Case("rank-skew 3,1", 2, "rank_imbalance"),
    "pipeline": Case("pipeline 1.5", 2, "serialisation"),
    "even-threads": Case("thread-skew 2,2", 0),
    "uneven-threads": Case("thread-skew 3,1", 0, "thread_imbalance"),
    "serial-code": Case("amdahl 2,1", 0, "serial_code"),
    "critical-section": Case("critical 1.5", 0, "locks"),
}


def elapsed_s(report: Report) -> float:
    return float(report["run"]["elapsed_s"])


def figure(reports: list[Report], kind: str, key: str = "speedup") -> str:
    """The median over the runs that have the finding."""
    found = [f for report in reports for f in report["findings"] if f["kind"] == kind]
    values = [finding[key] for finding in found if finding[key] is not None]
    return f"{statistics.median(values):.2f}" if values else "named" if found else "none"


def compare(name: str, headroom: Any, build: Any) -> None:
    case = CASES[name]
    compiler = "mpicc.openmpi -DWITH_MPI" if case.ranks else "gcc -fopenmp"
    program = build(f"{compiler} -O2 -g -DSTEPS=40 parallel.c")
    command = [program, *case.arguments.split(), "compute"]

    def profile() -> Path:
        return Path(headroom.profile(*command, ranks=case.ranks, threads=1 if case.ranks else 2))

    def report(path: Path) -> Report:
        return {**headroom.report(path, "--view", "findings"),
                **headroom.report(path, "--view", "efficiency")}

    # Other work on the machine only adds time, so the quickest free run is used.
    free = min((report(profile()) for _ in range(RUNS)), key=elapsed_s)
    with load.two_busy_cores():
        paths = [profile() for _ in range(RUNS)]
    busy = [report(path) for path in paths]
    slowdown = statistics.median(map(elapsed_s, busy)) / elapsed_s(free)
    low, high = (figure(busy, "displaced", f"speedup_{end}") for end in ("low", "high"))
    others = {finding["kind"] for run in busy for finding in run["findings"]
              if finding["basis"] == "measured"} - {"displaced", case.kind}
    print(f"| {name} | {slowdown:.2f} | {figure(busy, 'displaced')} ({low} to {high}) "
          f"| {figure([free], case.kind)} | {figure(busy, case.kind)} "
          f"| {', '.join(sorted(others)) or 'none'} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(CASES):
        sys.exit(f"{__doc__}\nCases: {' '.join(CASES)}")
    print("| Program | Slowed by | The load's finding | Own fault, free | Own fault, busy "
          "| False findings |\n|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        installed = harness.Headroom(Path(sys.argv[1]).resolve(), Path(scratch))
        for chosen in sys.argv[2:] or CASES:
            compare(chosen, installed, harness.Builder(Path(scratch)))
