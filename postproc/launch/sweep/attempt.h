/* One run of a sweep. It works in a hidden folder, and its profile gets its own name only once it
 * is known to be good: that name is all that marks the run as finished. */
#ifndef HR_POSTPROC_LAUNCH_SWEEP_ATTEMPT_H
#define HR_POSTPROC_LAUNCH_SWEEP_ATTEMPT_H

#include "postproc/launch/sweep/launcher.h"

struct hr_sweep {
    const char *const *command;
    const char *folder;
    struct hr_launcher launcher;
    bool sets_ranks;
    int timeout_s; /* 0 for none. */
};

/* The path of a run's file with this ending, such as ".h5". The caller frees it. */
char *hr_attempt_path(const struct hr_sweep *sweep, struct hr_job_layout layout, int repeat,
                      const char *ending);

/* The whole command line of a run, quoted for a shell. The caller frees it. */
char *hr_attempt_describe(const struct hr_sweep *sweep, struct hr_job_layout layout, int repeat);

/* Runs it and gives its elapsed time. A failure that is no interruption leaves a record. */
bool hr_attempt_run(const struct hr_sweep *sweep, struct hr_job_layout layout, int repeat,
                    double *elapsed_s, struct hr_error *error);

#endif
