"""What it costs to name Python's functions and lines, in samples and at the calls of mpi4py."""

from statistics import median

from cost_setup import HERE, Bench, figures, print_table

EVENTS = {"lost_shallow": "a busy thread 3 Python frames deep, % lost",
          "lost_deep": "a busy thread 30 Python frames deep, % lost",
          "send": "mpi4py's Send to PROC_NULL, ns"}


def python(bench: Bench) -> None:
    tools = [bench.none, bench.headroom]
    outputs = bench.interleave(
        tools, lambda tool: bench.run(tool, 1, ["/usr/bin/python3", HERE / "python_events.py"])[0])
    rows = [["", *(tool.name for tool in tools), "added"]]
    for event, title in EVENTS.items():
        without, with_us = (median(figures("\n".join(outputs[tool.name]), event)) for tool in tools)
        rows.append([title, *(f"{value:.2f}" for value in (without, with_us, with_us - without))])
    print_table("Python", rows)
