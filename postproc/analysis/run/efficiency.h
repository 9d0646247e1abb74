/* The efficiency tree and the speedups that docs/metrics.md defines. Unknown values are NaN. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_EFFICIENCY_H
#define HR_POSTPROC_ANALYSIS_RUN_EFFICIENCY_H

#include "runtime/format/states.h"

#include <stdbool.h>
#include <stddef.h>

enum hr_efficiency_id {
    HR_EFF_PARALLEL,
    HR_EFF_MPI,
    HR_EFF_MPI_LOAD_BALANCE,
    HR_EFF_MPI_BALANCE_IN_NODES,
    HR_EFF_MPI_BALANCE_BETWEEN_NODES,
    HR_EFF_MPI_COMMUNICATION,
    HR_EFF_MPI_SERIALISATION,
    HR_EFF_MPI_TRANSFER,
    HR_EFF_OMP,
    HR_EFF_OMP_SERIAL,
    HR_EFF_OMP_LOAD_BALANCE,
    HR_EFF_OMP_OVERHEAD,
    HR_EFFICIENCY_COUNT
};

enum hr_speedup_id {
    HR_SPEEDUP_PERFECT_RUNTIME,
    HR_SPEEDUP_PERFECT_RUNTIME_AND_BALANCE,
    HR_SPEEDUP_BALANCED_RANKS,
    HR_SPEEDUP_IDEAL_NETWORK,
    HR_SPEEDUP_BALANCED_THREADS,
    HR_SPEEDUP_PARALLEL_SERIAL_CODE,
    HR_SPEEDUP_COUNT
};

/* One rank's counted threads over a stretch of time that is the same for every rank. */
struct hr_rank_load {
    size_t threads;                 /* 0 leaves the rank out. */
    size_t node;                    /* Counted from 0, and less than the number of ranks. */
    double state_s[HR_STATE_COUNT]; /* Summed over threads. */
    double max_useful_s;            /* Of one thread. */
    double transfer_s;              /* The part of state_s[HR_MPI] that a free network saves. */
};

struct hr_metrics {
    double efficiency[HR_EFFICIENCY_COUNT];
    double speedup[HR_SPEEDUP_COUNT];
    double elapsed_s;
    double ideal_s; /* On a free network; max_outside_s where that is unknown. */
    double max_outside_s, mean_outside_s; /* Outside MPI, over ranks. */
    double state_s[HR_STATE_COUNT];       /* Summed over counted threads. */
};

/* The time that the rank's mean thread spends outside MPI. */
double hr_outside_mpi_s(const struct hr_rank_load *load, double elapsed_s);

struct hr_metrics hr_compute_metrics(const struct hr_rank_load *loads, size_t count,
                                     double elapsed_s);

/* The speedup if each rank's threads saved `saved_s[rank]` in all, outside MPI. */
double hr_speedup_without(const struct hr_metrics *metrics, const struct hr_rank_load *loads,
                          size_t count, const double *saved_s);

/* Makes unknown what depends on threads' waits, or with `everything` all the metrics. */
void hr_mark_metrics_unknown(struct hr_metrics *metrics, bool everything);

/* Makes unknown what depends on the busiest rank, which may be one that is missing. */
void hr_mark_metrics_partial(struct hr_metrics *metrics);

#endif
