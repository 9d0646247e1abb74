#include "postproc/analysis/run/mpi_weight.h"

#include "postproc/analysis/run/rows.h"

#include <math.h>

static void *weigh_ranks(const struct hr_run_model *run) {
    g_autofree double *thread_s = g_new0(double, run->thread_count);
    g_autofree double *overlap_s = g_new0(double, run->rank_count);
    HR_SCAN(site, run, mpi_sites) {
        const struct hr_run_thread *thread = hr_run_thread(run, site->rank, site->thread);
        thread_s[thread - run->threads] += site->time_s;
        overlap_s[thread->rank - run->ranks] += fmax(site->overlap_s, 0);
    }
    double *weights = g_new(double, run->rank_count);
    for (size_t i = 0; i < run->rank_count; i++) {
        const struct hr_run_rank *rank = &run->ranks[i];
        const double *its_s = thread_s + (rank->threads - run->threads);
        double sum_s = 0, longest_s = 0;
        for (size_t slot = 0; slot < rank->thread_count; slot++) {
            sum_s += its_s[slot];
            longest_s = fmax(longest_s, its_s[slot]);
        }
        /* The overlap is too high for a long call that holds another thread's short ones. It is too
         * low in older profiles, and for calls that are brief or have not returned. */
        double any_s = fmin(fmax(sum_s - overlap_s[i], longest_s), rank->span_s);
        weights[i] = sum_s > 0 ? any_s / sum_s : 1;
    }
    return weights;
}

double hr_mpi_weight(const struct hr_run_model *run, int32_t rank) {
    const double *weights = hr_run_cached(run, "mpi weights", weigh_ranks, g_free);
    return weights[hr_run_rank(run, rank) - run->ranks];
}
