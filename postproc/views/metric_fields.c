#include "postproc/views/metric_fields.h"

#include "postproc/analysis/sets/digest.h"

static const struct hr_field efficiency_fields[] = {
    [HR_EFF_PARALLEL] =
        {"parallel", "Parallel efficiency", HR_KIND_EFFICIENCY,
         "Time in the program's own work. The share of all threads' time that is useful", HR_BAR},
    [HR_EFF_MPI] = {"mpi", "MPI", HR_KIND_EFFICIENCY, "Time outside MPI. The mean over ranks",
                    HR_BAR | HR_LEVEL(1)},
    [HR_EFF_MPI_LOAD_BALANCE] =
        {"mpi_load_balance", "Load balance", HR_KIND_EFFICIENCY,
         "Low: some ranks have more work. Mean over longest time outside MPI",
         HR_BAR | HR_LEVEL(2)},
    [HR_EFF_MPI_BALANCE_IN_NODES] =
        {"mpi_load_balance_within_nodes", "Within nodes", HR_KIND_EFFICIENCY,
         "Low: a node's ranks are uneven. The busiest node's mean over the busiest rank",
         HR_BAR | HR_LEVEL(3)},
    [HR_EFF_MPI_BALANCE_BETWEEN_NODES] =
        {"mpi_load_balance_between_nodes", "Between nodes", HR_KIND_EFFICIENCY,
         "Low: some nodes have more work. The mean of all ranks over that of the busiest node",
         HR_BAR | HR_LEVEL(3)},
    [HR_EFF_MPI_COMMUNICATION] =
        {"mpi_communication", "Communication", HR_KIND_EFFICIENCY,
         "Low: even the busiest rank is in MPI. The busiest rank's share of time outside MPI",
         HR_BAR | HR_LEVEL(2)},
    [HR_EFF_MPI_SERIALISATION] =
        {"mpi_serialisation", "Serialisation", HR_KIND_EFFICIENCY,
         "Low: ranks take turns to wait. What would still be lost on a free network",
         HR_BAR | HR_ESTIMATE | HR_LEVEL(3)},
    [HR_EFF_MPI_TRANSFER] =
        {"mpi_transfer", "Transfer", HR_KIND_EFFICIENCY,
         "Low: moving data takes the time. The run's length on a free network over its real length",
         HR_BAR | HR_ESTIMATE | HR_LEVEL(3)},
    [HR_EFF_OMP] = {"omp", "Threads", HR_KIND_EFFICIENCY,
                    "Useful part of the time outside MPI. It covers OpenMP and pthreads",
                    HR_BAR | HR_LEVEL(1)},
    [HR_EFF_OMP_SERIAL] = {"omp_serial", "Serial code", HR_KIND_EFFICIENCY,
                           "Low: workers idle between regions. Useful over useful and idle time",
                           HR_BAR | HR_LEVEL(2)},
    [HR_EFF_OMP_LOAD_BALANCE] =
        {"omp_load_balance", "Load balance", HR_KIND_EFFICIENCY,
         "Low: threads wait at barriers. Waits beyond the team's shortest, and for tasks",
         HR_BAR | HR_LEVEL(2)},
    [HR_EFF_OMP_OVERHEAD] =
        {"omp_overhead", "Overhead and locks", HR_KIND_EFFICIENCY,
         "Low: forks, scheduling or locks. Time in the runtime and waiting for locks",
         HR_BAR | HR_LEVEL(2)},
};

struct hr_field hr_describe_efficiency(enum hr_efficiency_id id, bool uses_mpi) {
    struct hr_field field = efficiency_fields[id];
    if (id == HR_EFF_OMP && !uses_mpi)
        field.help = "Useful part of the threads' time. It covers OpenMP and pthreads";
    return field;
}

const struct hr_field hr_speedup_fields[] = {
    [HR_SPEEDUP_PERFECT_RUNTIME] = {"perfect_runtime", "Perfect runtime", HR_KIND_SPEEDUP,
                                    "If MPI, OpenMP and pthreads cost nothing", 0},
    [HR_SPEEDUP_PERFECT_RUNTIME_AND_BALANCE] = {"perfect_runtime_and_balance", "… and balance",
                                                HR_KIND_SPEEDUP,
                                                "If the work were also spread evenly", 0},
    [HR_SPEEDUP_BALANCED_RANKS] = {"balanced_ranks", "Balanced ranks", HR_KIND_SPEEDUP,
                                   "If no rank waited for another", HR_ESTIMATE},
    [HR_SPEEDUP_IDEAL_NETWORK] = {"ideal_network", "Ideal network", HR_KIND_SPEEDUP,
                                  "If messages cost nothing", HR_ESTIMATE},
    [HR_SPEEDUP_BALANCED_THREADS] = {"balanced_threads", "Balanced threads", HR_KIND_SPEEDUP,
                                     "If no thread waited for another", 0},
    [HR_SPEEDUP_PARALLEL_SERIAL_CODE] = {"parallel_serial_code", "No serial code", HR_KIND_SPEEDUP,
                                         "If serial code ran on all threads", 0},
};

const struct hr_field hr_applies_field = {
    HR_APPLIES, "Applies", HR_KIND_FLAG, "False for a branch that none of the runs has", HR_DETAIL};

static enum hr_efficiency_id telling_line(enum hr_efficiency_id id) {
    if (id == HR_EFF_MPI_BALANCE_IN_NODES || id == HR_EFF_MPI_BALANCE_BETWEEN_NODES)
        return HR_EFF_MPI_BALANCE_BETWEEN_NODES;
    return id < HR_EFF_OMP ? HR_EFF_MPI : HR_EFF_OMP;
}

bool hr_efficiency_applies(const GPtrArray *runs, enum hr_efficiency_id id) {
    static const double ROUNDING = 1e-9;
    for (guint i = 0; i < runs->len; i++) {
        const struct hr_digest *run = runs->pdata[i];
        if (!(run->figures[HR_RUN_EFFICIENCIES + telling_line(id)] > 1 - ROUNDING))
            return true;
    }
    return id == HR_EFF_PARALLEL;
}

bool hr_any_uses_mpi(const GPtrArray *runs) {
    for (guint i = 0; i < runs->len; i++)
        if (((const struct hr_digest *)runs->pdata[i])->uses_mpi)
            return true;
    return false;
}
