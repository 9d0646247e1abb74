"""Times jobs that take turns on the machine, by stopping and continuing their ranks.

A shared host's speed drifts by tenths from one second to the next, which hides a cost of a
hundredth in runs that follow each other. With short turns the jobs meet nearly the same
speed. A tool's timers that go by the wall clock then fire more often, so its cost errs high.
"""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from cost_setup import ENVIRONMENT

TURN_S = 0.05
LONGEST_START_S = 60


class Job:
    """Runs until the program prints `begin`. `seconds` counts its turns from there to `end`."""

    def __init__(self, mpirun: Sequence[str | Path], ranks: int, folder: Path, begin: str,
                 end: str) -> None:
        folder.mkdir()
        self.process = subprocess.Popen(mpirun, cwd=folder, env={**os.environ, **ENVIRONMENT},
                                        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                        stderr=subprocess.STDOUT)
        self.output, self.end, self.seconds = b"", end, 0.0
        # Listing the ranks takes a while, so it is done before the loop begins.
        self.ranks: list[int] = []
        while len(self.ranks) < ranks:
            self.prints(begin, TURN_S)
            self.ranks = list(map(int, subprocess.run(["pgrep", "-P", str(self.process.pid)],
                                                      capture_output=True).stdout.split()))
        if not self.prints(begin, LONGEST_START_S):
            sys.exit(f"{mpirun[-1]} did not print {begin!r}")
        self.send(signal.SIGSTOP)

    def send(self, number: signal.Signals) -> None:
        for rank in self.ranks:
            os.kill(rank, number)

    def prints(self, mark: str, within_s: float) -> bool:
        assert self.process.stdout
        deadline = time.perf_counter() + within_s
        while mark.encode() not in self.output:
            left_s = max(0.0, deadline - time.perf_counter())
            if not select.select([self.process.stdout], [], [], left_s)[0]:
                return False
            more = os.read(self.process.stdout.fileno(), 1 << 16)
            if not more:
                sys.exit(f"a job ended before {mark!r}:\n{self.output[-2000:].decode()}")
            self.output += more
        return True

    def take_turn(self) -> bool:
        """Whether it wants another."""
        start = time.perf_counter()
        self.send(signal.SIGCONT)
        is_done = self.prints(self.end, TURN_S)
        self.send(signal.SIGSTOP)
        self.seconds += time.perf_counter() - start
        return not is_done

    def finish(self) -> None:
        self.send(signal.SIGCONT)
        self.process.communicate()


def take_turns(jobs: list[Job]) -> None:
    running = jobs
    while running:
        running = [job for job in running if job.take_turn()]
    for job in jobs:
        job.finish()
