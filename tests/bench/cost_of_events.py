"""Nanoseconds that each tool adds to one MPI call or OpenMP construct."""

from dataclasses import dataclass
from statistics import median, quantiles

from cost_setup import Bench, Tool, figures, print_table


def print_costs(title: str, costs: dict[str, dict[str, float]]) -> None:
    """`costs` is by event and then by tool."""
    tools = list(next(iter(costs.values())))
    rows = [["", *(heading for event in costs for heading in (event, "ours/its"))]]
    for tool in tools:
        rows.append([tool])
        for added in costs.values():
            comparable = added[tool] > 0 and not tool.startswith("Headroom")
            rows[-1] += [f"{added[tool]:.0f}",
                         f"{added['Headroom'] / added[tool]:.2f}" if comparable else ""]
    print_table(title, rows)


def medians(outputs: dict[str, list[str]], name: str) -> dict[str, float]:
    return {tool: median(figures("\n".join(runs), name)) for tool, runs in outputs.items()}


def mpi_events(bench: Bench) -> None:
    outputs = bench.interleave([bench.headroom, bench.floor, *bench.peers],
                               lambda tool: bench.run(tool, 2, [bench.events["gcc"], "mpi"])[0],
                               max(1, bench.rounds // 3))
    costs = {event: medians(outputs, event) for event in ("send", "ping_pong", "allreduce")}
    bench.added_ns |= {event: added["Headroom"] for event, added in costs.items()}
    print_costs("MPI, added ns: a send to MPI_PROC_NULL, an 8-byte round trip, an 8-byte allreduce",
                costs)


def background(bench: Bench) -> None:
    outputs = bench.interleave([bench.none, bench.headroom, *bench.peers],
                               lambda tool: bench.run(tool, 2, [bench.events["gcc"], "spin"])[0])
    at_first, later = medians(outputs, "at_first"), medians(outputs, "later")
    bench.added_ns["second"] = later["Headroom"] - later[bench.none.name]
    print_table("Interruptions of a busy thread 30 frames deep, by samples and a tool's own thread",
                [["", "first half second", "from the fifth second"],
                 *([tool, f"{1e-7 * at_first[tool]:.2f}%", f"{1e-7 * ns:.2f}%"]
                   for tool, ns in later.items())])


@dataclass
class Batch:
    latency: float
    direct: dict[str, float]
    through_tool: dict[str, float]


def openmp_batches(bench: Bench, compiler: str, tools: list[Tool]) -> dict[str, list[Batch]]:
    """For each tool, the batches during which the latency between the cores held steady."""
    def run(tool: Tool) -> list[Batch]:
        lines = bench.run(tool, 1, [bench.events[compiler], "openmp"], threads=2)[0].splitlines()
        rows = [list(map(float, line.split()[1:])) for line in lines if line.startswith("batch ")]
        return [Batch(r[0], {"region": r[2], "barrier": r[4]}, {"region": r[3], "barrier": r[5]})
                for r in rows if 0.7 < r[0] / r[1] < 1.4]
    return {tool: sum(runs, []) for tool, runs in bench.interleave(tools, run).items()}


def print_openmp(bench: Bench, llvm: dict[str, list[Batch]], gnu: list[Batch]) -> None:
    bare = llvm.pop(bench.none.name)
    costs = {}
    for event in ("region", "barrier"):
        costs[event] = {tool: median(b.through_tool[event] for b in batches) -
                        median(b.through_tool[event] for b in bare)
                        for tool, batches in llvm.items()}
        added = median(b.through_tool[event] - b.direct[event] for b in gnu)
        costs[event]["Headroom on libgomp"] = added
        bench.added_ns[event] = max(added, bench.added_ns.get(event, 0))
    print_costs(f"OpenMP on libomp with 2 threads, added ns, while a cache line's round trip took "
                f"{median(b.latency for b in bare):.0f} ns", costs)


def openmp_events(bench: Bench) -> None:
    llvm = openmp_batches(bench, "clang", [bench.none, bench.headroom, bench.floor, *bench.peers])
    gnu = openmp_batches(bench, "gcc", [bench.headroom])["Headroom"]
    # A host moves its guest's cores nearer or further apart, so like is compared with like.
    nearest = quantiles([b.latency for batches in llvm.values() for b in batches], n=50)[0]
    for far in (False, True):
        alike = {tool: [b for b in batches if (b.latency > 2 * nearest) == far]
                 for tool, batches in {**llvm, "gnu": gnu}.items()}
        if min(map(len, alike.values())) >= 10:
            print_openmp(bench, alike, alike.pop("gnu"))
