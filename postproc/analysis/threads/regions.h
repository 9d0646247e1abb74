/* OpenMP regions, summed over ranks and threads. The run owns the result. */
#ifndef HR_POSTPROC_ANALYSIS_THREADS_REGIONS_H
#define HR_POSTPROC_ANALYSIS_THREADS_REGIONS_H

#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/run.h"

struct hr_region_sum {
    struct hr_group_key key;
    struct hr_rank_peak starts, wall, team; /* Of starts, wall_s and threads. */
    double wall_s; /* For which it was open, on the rank where that is longest. */
    double state_s[HR_STATE_COUNT];
    double nested_s;       /* Its threads' time in nested regions, which the states leave out. */
    double lock_barrier_s; /* The part of its imbalance that locks caused. */
    double imbalance_s;    /* The rest. */
    /* Of the rank being summed. */
    double rank_lock_s, rank_imbalance_s, rank_starts, rank_team;
    double rank_wall_s, rank_longest_s, rank_looks, rank_doubled_looks;
};

struct hr_regions {
    struct hr_groups *sums; /* struct hr_region_sum, by falling wall time */
    double *lock_barrier_s; /* For each of the run's ranks, over all regions. */
    double *skew_s; /* Likewise: the imbalance that comes from forks, and not from uneven work. */
};

const struct hr_regions *hr_regions_of(const struct hr_run_model *run);

#endif
