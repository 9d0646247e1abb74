/* How much of a thread's useful time it ran, was blocked, and waited for a core. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_USEFUL_TIME_H
#define HR_POSTPROC_ANALYSIS_RUN_USEFUL_TIME_H

#include "postproc/analysis/run/run.h"

/* Estimates that sum to the thread's useful time. NaN if its CPU time is unknown. */
struct hr_useful_time {
    double cpu_s, blocked_s, core_wait_s;
};

/* Needs HR_READ_SAMPLES. */
struct hr_useful_time hr_useful_time_of(const struct hr_run_model *run,
                                        const struct hr_run_thread *thread);

/* Over counted threads. */
struct hr_useful_time hr_sum_useful_time(const struct hr_run_model *run);

/* How long a thread was ready to run in any state, but not while it spun in wait for a dead rank.
 */
double hr_core_wait_s(const struct hr_run_thread *thread);

/* Of the time in which it wanted a core, the share in which it had one. */
double hr_share_on_core(const struct hr_run_thread *thread);

/* Whether its wait is long enough to distort the figures. */
bool hr_lacks_core(const struct hr_run_thread *thread);

/* Whether any counted thread of the run does. */
bool hr_lacks_cores(const struct hr_run_model *run);

#endif
