/* A thread's time by state, with the parts of those that views show apart. */
#ifndef HR_POSTPROC_ANALYSIS_THREADS_TIMES_H
#define HR_POSTPROC_ANALYSIS_THREADS_TIMES_H

#include "postproc/analysis/run/run.h"

/* The part of a thread's useful time in which it did not run: an estimate, or NaN. */
double hr_off_cpu_s(const struct hr_run_model *run, const struct hr_run_thread *thread);

struct hr_thread_times {
    double state_s[HR_STATE_COUNT];
    double mpi_io_s;  /* Part of state_s[HR_MPI]. */
    double off_cpu_s; /* Part of state_s[HR_USEFUL]. */
};

/* Over the counted ones among some neighbouring threads of the run. */
struct hr_thread_times hr_sum_thread_times(const struct hr_run_model *run,
                                           const struct hr_run_thread *threads, size_t count);
/* The mean over a rank's counted threads. */
struct hr_thread_times hr_rank_times_of(const struct hr_run_model *run,
                                        const struct hr_run_rank *rank);

#endif
