"""The tools under comparison, and how the parts of cost.py run and summarise them."""

import argparse
import math
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

HERE = Path(__file__).resolve().parent
Result = TypeVar("Result")

ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
               "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMP_NUM_THREADS": "1"}


@dataclass
class Tool:
    name: str
    variables: dict[str, str] = field(default_factory=dict)


def parse_tool(text: str) -> Tool:
    pairs = [word.partition("=")[::2] for word in shlex.split(text)]
    if not pairs or not all(Path(library).is_file() for library in pairs[0][1].split(":")):
        raise argparse.ArgumentTypeError(f"{text!r} does not start with NAME=LIBRARY")
    return Tool(pairs[0][0], {"LD_PRELOAD": pairs[0][1], **dict(pairs[1:])})


def eztrace() -> list[Tool]:
    cores = list(Path("/usr/lib").glob("*/libeztrace-core.so"))
    if not cores:
        print("EZTrace is left out: install the package eztrace.")
        return []
    libraries = [f"{cores[0].parent}/libeztrace-{n}.so" for n in ("core", "lib", "openmpi", "ompt")]
    return [Tool("EZTrace", {"LD_PRELOAD": ":".join(libraries), "EZTRACE_TRACE": "openmpi ompt"})]


class Bench:
    def __init__(self, prefix: Path, folder: Path, others: list[Tool], rounds: int) -> None:
        self.prefix, self.folder, self.rounds = prefix, folder, rounds
        self.scratch = folder / "scratch"
        self.events = {c: self.compile(c, "events.c", "-fopenmp") for c in ("gcc", "clang")}
        self.none = Tool("no tool")
        self.floor = Tool("floor", {"LD_PRELOAD": self.compile("clang", "floor.c", "-shared")})
        self.headroom = Tool("Headroom", {"LD_PRELOAD": f"{prefix}/lib/libheadroom.so",
                                          "HEADROOM_OUTPUT": str(self.scratch / "profile.h5")})
        self.peers = eztrace() + others

    def compile(self, compiler: str, source: str, flag: str) -> str:
        output = str(self.folder / f"{Path(source).stem}-{compiler}")
        subprocess.run(["mpicc.openmpi", "-D_GNU_SOURCE", "-O2", "-g", "-fPIC", flag, HERE / source,
                        "-o", output], env={**os.environ, "OMPI_CC": compiler}, check=True)
        return output

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()

    def mpirun(self, tool: Tool, ranks: int, command: Sequence[str | Path],
               threads: int) -> list[str | Path]:
        crowded = ranks * threads > len(os.sched_getaffinity(0))
        variables = {**tool.variables, "OMP_NUM_THREADS": str(threads),
                     **({"OMP_WAIT_POLICY": "passive"} if crowded else {"OMP_PROC_BIND": "true"})}
        return ["mpirun.openmpi", "--oversubscribe", "-n", str(ranks),
                "--bind-to", "none" if crowded or threads > 1 else "core",
                "env", *(f"{name}={value}" for name, value in variables.items()), *command]

    def run(self, tool: Tool, ranks: int, command: Sequence[str | Path],
            threads: int = 1) -> tuple[str, float]:
        """Output and seconds of a job, in a folder of its own."""
        self.clear_scratch()
        words = self.mpirun(tool, ranks, command, threads)
        start = time.perf_counter()
        done = subprocess.run(words, cwd=self.scratch, env={**os.environ, **ENVIRONMENT}, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            sys.exit(f"{shlex.join(map(str, words))} failed:\n{done.stderr[-2000:]}")
        return done.stdout + done.stderr, time.perf_counter() - start

    def interleave(self, tools: list[Tool], measure: Callable[[Tool], Result],
                   rounds: int | None = None) -> dict[str, list[Result]]:
        """Each round takes the tools in turn, from another start, so that drift hits all alike."""
        results: dict[str, list[Result]] = {tool.name: [] for tool in tools}
        for turn in range(rounds or self.rounds):
            for tool in tools[turn % len(tools):] + tools[:turn % len(tools)]:
                results[tool.name].append(measure(tool))
        return results


def figures(output: str, name: str) -> list[float]:
    """The numbers of the lines that events.c printed under a name."""
    return [float(line.split()[1]) for line in output.splitlines() if line.startswith(name + " ")]


def median_with_interval(values: list[float]) -> tuple[float, float, float]:
    """The median and its 95% interval from the order statistics, which assumes no distribution."""
    ordered, count = sorted(values), len(values)
    outside = 0
    while sum(math.comb(count, k) for k in range(outside + 2)) <= 0.025 * 2**count:
        outside += 1
    return statistics.median(ordered), ordered[outside], ordered[-1 - outside]


def ratio_of(summary: Callable[[list[float]], float], ours: list[float], theirs: list[float],
             places: int = 2) -> str:
    """With a 95% interval from drawing the runs again at random. One round's own ratio would not
    do, since the noise of a run is as large as what a tool adds to it."""
    def ratio(some: list[float], others: list[float]) -> float:
        return summary(some) / summary(others) if summary(others) > 0 else math.inf
    chance = random.Random(0)
    drawn = sorted(ratio(chance.choices(ours, k=len(ours)), chance.choices(theirs, k=len(theirs)))
                   for _ in range(2000))
    return f"{ratio(ours, theirs):.{places}f} ({drawn[50]:.{places}f} to {drawn[-51]:.{places}f})"


def print_table(title: str, rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}")
    for row in rows:
        cells = [cell.rjust(width) for cell, width in zip(row, widths)]
        print("  " + "  ".join([row[0].ljust(widths[0]), *cells[1:]]), flush=True)
