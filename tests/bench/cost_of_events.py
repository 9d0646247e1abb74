"""Nanoseconds that each tool adds to one MPI call or OpenMP construct."""

from dataclasses import dataclass
from statistics import median, quantiles

from cost_setup import Bench, Tool, figures, print_table, ratio_of

MPI_EVENTS = {"send": "MPI_Send to nobody", "ping_pong": "8-byte round trip",
              "allreduce": "8-byte allreduce", "poll": "MPI_Test that finds nothing"}


def print_costs(title: str, costs: dict[str, dict[str, list[float]]]) -> None:
    """`costs` is by event and then by tool, with a figure for each run."""
    tools = list(next(iter(costs.values())))
    print_table(title, [["", *tools, "Headroom over the floor"],
                        *([event, *(f"{median(added[tool]):.1f}" for tool in tools),
                           ratio_of(median, added["Headroom"], added["floor"])]
                          for event, added in costs.items())])


def medians(outputs: dict[str, list[str]], name: str) -> dict[str, float]:
    return {tool: median(figures("\n".join(runs), name)) for tool, runs in outputs.items()}


def mpi_events(bench: Bench) -> None:
    """A run differs more from the next than its batches do. Peers are far off, and need fewer."""
    def run(tool: Tool) -> str:
        return bench.run(tool, 2, [bench.events["gcc"], "mpi"])[0]
    outputs = bench.interleave([bench.floor, bench.headroom], run, 2 * bench.rounds)
    outputs |= bench.interleave(bench.peers, run, max(1, bench.rounds // 5)) if bench.peers else {}
    print_costs("MPI, added ns",
                {title: {tool: figures("\n".join(runs), event) for tool, runs in outputs.items()}
                 for event, title in MPI_EVENTS.items()})


def background(bench: Bench) -> None:
    outputs = bench.interleave([bench.none, bench.headroom],
                               lambda tool: bench.run(tool, 2, [bench.events["gcc"], "spin"])[0],
                               max(3, bench.rounds // 3))
    shares = [medians(outputs, age) for age in ("at_first", "soon", "later")]
    print_table("What samples and a tool's own thread take from a busy thread 30 frames deep",
                [["", "first half second", "4 to 6 s", "30 to 38 s"],
                 *([tool, *(f"{1e-7 * ns[tool]:.2f}%" for ns in shares)] for tool in outputs)])


@dataclass
class Batch:
    latency: float
    direct: dict[str, float]
    through_tool: dict[str, float]


Runs = dict[str, list[list[Batch]]]


def openmp_runs(bench: Bench, compiler: str, tools: list[Tool], rounds: int) -> Runs:
    """For each tool and run, the batches during which the latency between the cores held steady."""
    def run(tool: Tool) -> list[Batch]:
        lines = bench.run(tool, 1, [bench.events[compiler], "openmp"], threads=2)[0].splitlines()
        rows = [list(map(float, line.split()[1:])) for line in lines if line.startswith("batch ")]
        return [Batch(r[0], {"region": r[2], "barrier": r[4]}, {"region": r[3], "barrier": r[5]})
                for r in rows if 0.7 < r[0] / r[1] < 1.4]
    return bench.interleave(tools, run, rounds) if tools else {}


def print_openmp(bench: Bench, runs: Runs) -> None:
    bare = [batch for run in runs.pop(bench.none.name) for batch in run]
    gnu = runs.pop("gnu", [])
    costs = {}
    for event in ("region", "barrier"):
        bare_ns = median(b.through_tool[event] for b in bare)
        costs[event] = {tool: [median(b.through_tool[event] for b in run) - bare_ns for run in each]
                        for tool, each in runs.items()}
        if gnu:
            costs[event]["Headroom on libgomp"] = [
                median(b.through_tool[event] - b.direct[event] for b in run) for run in gnu]
    print_costs(f"OpenMP on libomp with 2 threads, added ns, while a cache line's round trip took "
                f"{median(b.latency for b in bare):.0f} ns", costs)


def openmp_events(bench: Bench) -> None:
    compared = [bench.none, bench.floor, bench.headroom]
    few = max(1, bench.rounds // 3)
    runs = openmp_runs(bench, "clang", compared, 2 * bench.rounds)
    runs |= openmp_runs(bench, "clang", bench.peers, few)
    runs["gnu"] = openmp_runs(bench, "gcc", [bench.headroom], 2 * few)["Headroom"]
    # A host moves its guest's cores nearer or further apart, so like is compared with like.
    nearest = quantiles([b.latency for each in runs.values() for run in each for b in run], n=50)[0]
    for far in (False, True):
        alike = {tool: [kept for run in each
                        if len(kept := [b for b in run if (b.latency > 2 * nearest) == far]) >= 5]
                 for tool, each in runs.items()}
        if min(len(alike[tool.name]) for tool in compared) >= max(1, bench.rounds // 3):
            print_openmp(bench, {tool: each for tool, each in alike.items() if each})
