#include "postproc/analysis/run/mpi_weight.h"

#include <math.h>

static void *weigh_ranks(const struct hr_run_model *run) {
    g_autofree double *thread_s = g_new0(double, run->thread_count);
    HR_EACH(site, &run->profile, mpi_sites)
        thread_s[hr_run_thread(run, site->rank, site->thread) - run->threads] += site->time_s;
    double *weights = g_new(double, run->rank_count);
    for (size_t i = 0; i < run->rank_count; i++) {
        const struct hr_run_rank *rank = &run->ranks[i];
        const double *its_s = thread_s + (rank->threads - run->threads);
        double sum_s = 0, longest_s = 0;
        for (size_t slot = 0; slot < rank->thread_count; slot++) {
            sum_s += its_s[slot];
            longest_s = fmax(longest_s, its_s[slot]);
        }
        /* The save of a running rank reads its calls a moment after its window. */
        weights[i] = sum_s > 0 ? fmin(longest_s, rank->span_s) / sum_s : 1;
    }
    return weights;
}

double hr_mpi_weight(const struct hr_run_model *run, int32_t rank) {
    const double *weights = hr_run_cached(run, "mpi weights", weigh_ranks, g_free);
    return weights[hr_run_rank(run, rank) - run->ranks];
}
