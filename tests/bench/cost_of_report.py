"""`headroom report` on large generated profiles, against reading their datasets."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

from cost_setup import HERE, Bench, print_table

READ_ALL = """
import sys, time, h5py
start = time.perf_counter()
with h5py.File(sys.argv[1]) as file:
    tables = [dataset[:] for dataset in file.values()]
print(time.perf_counter() - start)
"""


def python(script: str, *arguments: str | Path) -> str:
    return subprocess.run(["/usr/bin/python3", "-c", script, *arguments], cwd=HERE.parent,
                          check=True, stdout=subprocess.PIPE, text=True).stdout


def report(bench: Bench, profile: Path) -> tuple[float, float]:
    """Seconds and peak MiB."""
    start = time.perf_counter()
    process = subprocess.Popen([bench.prefix / "bin/headroom", "report", profile],
                               stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def large_report(bench: Bench) -> None:
    rows, smallest = [], 0.0
    for threads in (100_000, 1_000_000):
        profile = bench.folder / "large.h5"
        python("import sys; from support.large import write_large_profile\n"
               "write_large_profile(sys.argv[1], int(sys.argv[2]))", profile, str(threads))
        runs = [(float(python(READ_ALL, profile)), *report(bench, profile)) for _ in range(3)]
        read_s, report_s, mebibytes = (median(run[i] for run in runs) for i in range(3))
        smallest = smallest or report_s
        rows.append([f"{threads:,}", f"{read_s:.2f}", f"{report_s:.2f}", f"{report_s / read_s:.2f}",
                     f"{report_s / smallest:.1f}", f"{mebibytes:.0f}"])
    print_table("Report on a generated profile", [
        ["threads", "read s", "report s", "report/read", "against the first", "MiB"], *rows])
