#!/usr/bin/python3
"""Measures what Headroom costs, as ratios within one run. Give it a still machine.

    tests/bench/cost.py PREFIX --tool 'talp=/opt/dlb/lib/libdlb_mpi.so DLB_ARGS=--talp'
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from cost_of_events import background, mpi_events, openmp_events
from cost_of_looks import looks
from cost_of_memory import memory, paths
from cost_of_programs import polling_program, real_programs
from cost_of_python import python
from cost_of_start import start_and_end
from cost_setup import HERE, Bench, parse_tool


def large_report(bench: Bench) -> None:
    print("\nReport on a generated profile", flush=True)
    subprocess.run([HERE / "report_scale.py", bench.prefix], check=True)


PARTS = {"mpi": mpi_events, "openmp": openmp_events, "background": background,
         "programs": real_programs, "polling": polling_program, "start": start_and_end,
         "memory": memory, "paths": paths, "python": python, "looks": looks,
         "report": large_report}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prefix", type=Path, help="a Headroom that was built for Open MPI")
    parser.add_argument("--tool", type=parse_tool, action="append", default=[],
                        metavar="'NAME=LIBRARY [VARIABLE=VALUE...]'",
                        help="another preload library")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=15, help="interleaved runs of each kind")
    options = parser.parse_args()
    if not (options.prefix / "lib/libheadroom.so").exists():
        parser.error(f"{options.prefix} has no lib/libheadroom.so")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.prefix.resolve(), Path(folder), options.tool, options.rounds)
        for part in options.only:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
