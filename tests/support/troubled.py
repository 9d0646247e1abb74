"""Generated runs with much for a page to show."""

from support.memory import add_memory
from support.stays import Stays
from support.synthetic import Synthetic

TEMPLATE = "solver::Flux<std::vector<double>, solver::Limiter<{}>, true>::compute_on_all_faces{}"
OVERLOADS = [f"(solver::Mesh const&, solver::Boundary const&, {last})" for last in ["int", "long"]]
# Twelve names that differ only in their middle, or deep in their parameters.
NAMESAKES = [TEMPLATE.format(order, parameters) for order in range(6) for parameters in OVERLOADS]
# Four whose namespaces alone would fill a column.
INSTANCES = [f"ocean::numerics::finite_volume::ConvectiveFluxOperator<{axis}, std::vector<double>, "
             f"ocean::numerics::{limiter}>::compute_on_interior_faces(int)"
             for axis in range(2) for limiter in ["Superbee", "VanLeer"]]


def threaded():
    """10 s on two threads without MPI. Of their time, 20% is lost to serial code, 10% to a lock, 5%
    to an uneven loop, and 12% is sleep."""
    run = Stays(program="/opt/" + "a_program_with_a_very_long_name" * 3)
    run.looked_at(10, dict(cpu_s=7.6), dict(idle_s=4, lock_s=1, omp_imbalance_s=2))
    for name, line, waits in [("take_turns", 9, dict(lock_s=1, omp_imbalance_s=1)),
                              ("relax", 16, dict(omp_imbalance_s=1))]:
        region = run.function(name, file="/src/turns.c", line=line)
        run.add("regions", starts=10, wall_s=3, useful_s=3, **region)
        run.add("regions", thread=1, useful_s=3 - sum(waits.values()), **waits, **region)
    run.stay("clock_nanosleep", 2.4, blocked=True)
    run.path("main", "save", cpu_s=1.6)
    for name in NAMESAKES:
        run.path("main", *NAMESAKES[:NAMESAKES.index(name)], name, cpu_s=0.5)
        run.path("main", name, cpu_s=0.25, thread=1)
    add_memory(run, lambda share: 100 + 400 * share, window_s=10)
    return run


def deadlocked():
    """Ranks 0 and 1 wait for each other. Rank 2 worked longest, but nobody waits for it."""
    run = Synthetic()
    for rank, mpi_s in enumerate([9.7, 9.7, 9.3]):
        call = run.mpi_call("MPI_Recv", mpi_s, kind="point-to-point", rank=rank)
        run.rank(10, [dict(mpi_s=mpi_s, last_state=1, last_call=call["function"],
                           last_state_s=mpi_s)], complete=0, ending="SIGTERM")
    return run
