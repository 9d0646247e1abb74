#!/usr/bin/python3
"""Compare the speedup predicted from one flawed run with what its fix really gains.

Prints the table of docs/predictions.md, and wants two otherwise idle cores. The pairs of a fault
and its fix are in pairs/. It fails if the median error reaches 10%, or a promise is broken.
"""

import argparse
import contextlib
import functools
import importlib
import json
import os
import pkgutil
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pairs
from pairs import ALL_FINDINGS, WORTH, Pair

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
ENVIRONMENT = {**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
               "OMPI_MCA_pml": "ob1", "OMP_PLACES": "threads", "OMP_PROC_BIND": "close",
               "PROGRAMS": str(PROGRAMS)}
MEDIAN_ERROR = 0.10
LARGE_PROMISE, NO_GAIN = 1.25, 1.05
# Two timings of one program differ by this much, so a gain so near a range counts as in it.
TIMING_NOISE = 0.02


@dataclass
class Prediction:
    speedup: float | None = None
    low: float | None = None
    high: float | None = None
    advice: str = ""


@dataclass
class Result:
    pair: Pair
    prediction: Prediction
    measured: float

    def error(self) -> float | None:
        """A fault that gets no number at all is predicted to cost nothing."""
        if self.prediction.speedup is not None:
            return self.prediction.speedup / self.measured - 1
        is_missed = self.prediction.high is None and not self.pair.trap
        return 1 / self.measured - 1 if is_missed else None

    def in_range(self) -> bool | None:
        low, high = self.prediction.low, self.prediction.high
        if low is None or high is None:
            return None
        return low * (1 - TIMING_NOISE) <= self.measured <= high * (1 + TIMING_NOISE)

    def breaks_promise(self) -> bool:
        promised = self.prediction.speedup or self.prediction.low or 1
        return promised > LARGE_PROMISE and self.measured < NO_GAIN

    def row(self) -> str:
        speedup, low, high = self.prediction.speedup, self.prediction.low, self.prediction.high
        error, kind = self.error(), self.pair.kind.replace("|", "`, `")
        cells = [f"`{self.pair.name}`", kind if kind in (ALL_FINDINGS, WORTH) else f"`{kind}`",
                 self.pair.fix, f"{speedup:.2f}" if speedup else "" if high else "none",
                 f"{low:.2f} to {high:.2f}" if high else "",
                 f"{self.measured:.2f}{' (outside)' if self.in_range() is False else ''}",
                 "" if error is None else f"{round(100 * error):+d}%"]
        return f"| {' | '.join(cells)} |"


def all_groups() -> dict[str, list[Pair]]:
    return {module.name: importlib.import_module(f"pairs.{module.name}").PAIRS
            for module in pkgutil.iter_modules(pairs.__path__)}


def output_of(command: str, threads: int = 1, wrapper: tuple[str, ...] = ()) -> str:
    words = [word.replace("$PROGRAMS", str(PROGRAMS)) for word in shlex.split(command)]
    environment = {**ENVIRONMENT, "OMP_NUM_THREADS": str(threads)}
    while re.match(r"\w+=", words[0]):
        name, value = words.pop(0).split("=", 1)
        environment[name] = value
    done = subprocess.run([*wrapper, *words], env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout + done.stderr


@functools.cache
def build(command: str) -> None:
    subprocess.run(command, shell=True, env=ENVIRONMENT, check=True)


def seconds_of(command: str, pair: Pair) -> float:
    """By the program's own timer if it has one, which leaves out the start of MPI."""
    start = time.perf_counter()
    own = re.findall(pair.timer, output_of(command, pair.threads))
    return max(map(float, own), default=time.perf_counter() - start)


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[None]:
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def read_prediction(pair: Pair, headroom: str, profile: str) -> Prediction:
    def table(key: str) -> Any:
        command = [headroom, "report", "-f", "json", "--table", key, profile]
        return json.loads(subprocess.check_output(command))[key]

    def figures(row: dict[str, Any], key: str) -> Prediction:
        return Prediction(row[key], row[f"{key}_low"], row[f"{key}_high"], row.get("advice", ""))

    if pair.kind == ALL_FINDINGS:
        # Other processes' load is a factor of the headline, and no part of the fix.
        run = table("run")
        loads = [row for row in table("findings") if row["kind"] == "displaced"]
        load = loads[0] if loads else {}
        return Prediction(*(run[f"possible_{key}"] and run[f"possible_{key}"] / (load.get(key) or 1)
                            for key in ("speedup", "speedup_low", "speedup_high")))
    if pair.kind == WORTH:
        return next(figures(row, "worth") for row in table("functions")
                    if row["name"] == pair.function)
    return next((figures(row, "speedup") for row in table("findings")
                 if row["kind"] in pair.kind.split("|")
                 and pair.function in (row["function"] or "")), Prediction())


def try_pair(pair: Pair, options: argparse.Namespace) -> Result:
    """Other work on the machine only adds time, so the quickest run of each version counts."""
    for name, text in pair.files.items():
        Path(name).write_text(text)
    build(pair.build)
    # This comes first because the host of a guest also pays for the first touch of a page.
    before = [seconds_of(pair.flawed, pair)]
    headroom, profile = str(options.prefix / "bin/headroom"), f"{pair.name}.h5"
    Path(profile).unlink(missing_ok=True)
    with busy_loops(2 if options.busy else 0):
        output_of(pair.flawed, pair.threads, (headroom, "run", "-q", "-o", profile, "--"))
    prediction = read_prediction(pair, headroom, profile)
    fixed = pair.fixed or " ".join([*re.findall(r"\b[A-Z_]+=\S*\w", prediction.advice),
                                    pair.flawed])
    after = [seconds_of(fixed, pair)]
    for _ in range(options.runs - 1):
        before.append(seconds_of(pair.flawed, pair))
        after.append(seconds_of(fixed, pair))
    return Result(pair, prediction, min(before) / min(after))


def summarise(results: list[Result]) -> bool:
    """A function's worth is no finding, and a trap would flatter the median."""
    errors = [abs(error) for result in results if (error := result.error()) is not None
              and result.pair.kind != WORTH and not result.pair.trap]
    ranges = [inside for result in results if (inside := result.in_range()) is not None]
    broken = sum(result.breaks_promise() for result in results)
    median = statistics.median(errors or [0])
    print(f"\nMedian error of {len(errors)} predictions: {median:.1%}. "
          f"Gains within their range: {sum(ranges)} of {len(ranges)}.\n"
          f"Promises of over {LARGE_PROMISE}× where the fix gains under {NO_GAIN}×: {broken}.")
    return median < MEDIAN_ERROR and broken == 0


def is_possible(pair: Pair) -> bool:
    missing = [need for need in pair.needs if not shutil.which(need) and not Path(need).exists()]
    if missing:
        print(f"{pair.name} is left out: it needs {' and '.join(missing)}.", file=sys.stderr)
    return not missing


def parse_options(groups: dict[str, list[Pair]]) -> argparse.Namespace:
    listing = "\n".join(f"{name}: {' '.join(pair.name for pair in group)}"
                        for name, group in groups.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prefix", type=lambda typed: Path(typed).resolve(),
                        help="where Headroom is installed")
    parser.add_argument("names", nargs="*", help="groups or pairs; all by default")
    parser.add_argument("--runs", type=int, default=2, help="timings of each version (2)")
    parser.add_argument("--busy", action="store_true", help="profile beside two busy loops")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work, and leave profiles, here")
    options = parser.parse_intermixed_args()
    known = {*groups, *(pair.name for group in groups.values() for pair in group)}
    if unknown := set(options.names) - known:
        parser.error(f"no group or pair is called {' or '.join(unknown)}; see --help")
    return options


def main() -> bool:
    groups = all_groups()
    options = parse_options(groups)
    chosen = [pair for name, group in groups.items() for pair in group
              if (not options.names or {name, pair.name} & set(options.names))
              and is_possible(pair)]
    print("| Pair | Finding | Fix | Predicted | Range | Measured | Error |")
    print("|---|---|---|--:|--:|--:|--:|")
    results = []
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(options.keep or scratch):
        for pair in chosen:
            results.append(try_pair(pair, options))
            print(results[-1].row(), flush=True)
    return summarise(results)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
