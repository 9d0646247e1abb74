/* Takes waits for a core out of the time of workers that run side by side: the threads of a rank,
 * or the ranks of a run. docs/load.md explains the model. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_CONTENTION_H
#define HR_POSTPROC_ANALYSIS_RUN_CONTENTION_H

#include <stdbool.h>
#include <stddef.h>

struct hr_worker {
    double work_s;     /* Without waits for a core. */
    double measured_s; /* With them. */
    double wake_s;     /* How long it waited for a core while it also waited for the others. */
    double error_s;    /* How far off work_s may be. */
};

/* Gives all the mean work if the differences may be errors, or may only show who had a core more
 * often, as when work is taken from a queue. Returns the most that one then has. */
double hr_level_work(struct hr_worker *workers, size_t count);

/* How long even the busiest would wait on free cores, as when workers take turns. */
struct hr_turns {
    double certain_s; /* No wait for a core explains this much. */
    double likely_s;  /* If the load slowed all work evenly. At least that. */
};

/* `length_s` was measured, of which `needed_s` is known to remain on free cores. `most_wake_s`
 * bounds how much the workers' `wake_s` can have added. */
struct hr_turns hr_own_turns(const struct hr_worker *workers, size_t count, double length_s,
                             double needed_s, double most_wake_s);

#endif
