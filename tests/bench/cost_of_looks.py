"""What it costs to find where the threads of a large rank are blocked."""

import json
import subprocess

from cost_setup import Bench, Tool, figures, print_table


def share_of_core(bench: Bench, program: str, mode: str, rate: dict[str, str]) -> float:
    variables = {**bench.headroom.variables, **rate}
    command = [str(bench.prefix / "bin/headroom"), "run", "-q", "--", program, mode]
    output = bench.run(Tool("Headroom", variables), 1, command, threads=2)[0]
    readings = figures(output, "own_ns")  # Of each of our threads before, and then after.
    threads = len(readings) // 2
    used_ns = sum(readings[threads:]) - sum(readings[:threads])
    return 1e-9 * used_ns / figures(output, "seconds")[0]


def looks(bench: Bench) -> None:
    """With sampling off the thread still saves, so the difference bounds the cost."""
    program = bench.compile("gcc", "blocking.c", "-pthread")
    rows = [["threads", "sampling off", "default", "difference", "looks in 12 s"]]
    for mode in ("asleep", "waking", "busy"):
        off = share_of_core(bench, program, mode, {"HEADROOM_SAMPLE_RATE": "0"})
        on = share_of_core(bench, program, mode, {})
        report = subprocess.run([bench.prefix / "bin/headroom", "report", "-f", "json", "--table",
                                 "system", bench.scratch / "profile.h5"], check=True,
                                capture_output=True).stdout
        rows.append([mode, f"{off:.3%}", f"{on:.3%}", f"{on - off:.3%}",
                     str(json.loads(report)["system"]["looks"])])
    print_table("Share of one core that Headroom's thread takes for 128 threads, after 4 s", rows)
