#include "postproc/analysis/threads/causes.h"

#include "postproc/analysis/threads/regions.h"

#include <math.h>

double hr_caused_by_s(const struct hr_run_model *run, size_t rank, enum hr_state cause) {
    if (run->loads[rank].threads == 0)
        return 0;
    const double *state_s = run->loads[rank].state_s;
    double by_locks_s = fmin(hr_regions_of(run)->lock_barrier_s[rank], state_s[HR_OMP_IMBALANCE]);
    double by_forks_s =
        fmin(hr_regions_of(run)->skew_s[rank], state_s[HR_OMP_IMBALANCE] - by_locks_s);
    const double moved_s[HR_STATE_COUNT] = {[HR_OMP_IMBALANCE] = -by_locks_s - by_forks_s,
                                            [HR_LOCK] = by_locks_s,
                                            [HR_OMP_OVERHEAD] = by_forks_s};
    return state_s[cause] + moved_s[cause];
}

double hr_share_caused_by(const struct hr_run_model *run, enum hr_state cause) {
    double lost_s = 0, all_s = 0;
    for (size_t i = 0; i < run->rank_count; i++) {
        lost_s += hr_caused_by_s(run, i, cause);
        all_s += (double)run->loads[i].threads * run->elapsed_s;
    }
    return lost_s / all_s;
}
