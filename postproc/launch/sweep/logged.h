/* Runs one command of a sweep or a tuning, and passes on the signals that end those. */
#ifndef HR_POSTPROC_LAUNCH_SWEEP_LOGGED_H
#define HR_POSTPROC_LAUNCH_SWEEP_LOGGED_H

#include "runtime/format/error.h"

/* From now on, SIGINT, SIGTERM and SIGHUP stop the running command instead of this process. */
void hr_catch_interruptions(void);

/* The signal that was caught, or 0. */
int hr_interruption(void);

enum { HR_STATUS_TIMED_OUT = 124 };

struct hr_logged {
    char **command, **environment;
    const char *log;    /* The file for its output. */
    const char *errors; /* NULL sends standard error to `log` too. */
    const char *input;  /* NULL gives it ours from the start if that is a file, and else none. */
    double limit_s;     /* 0 for none. */
    unsigned grace_s;   /* From asking it to stop until it is killed. */

    /* Set by the run. */
    double elapsed_s;
    bool timed_out;
    bool was_suspended; /* We were, as by Ctrl-Z, so `elapsed_s` means nothing. */
};

/* Returns the command's status as a shell gives it, with an error if that is not 0. If it fails or
 * is stopped, none of its processes is left. Call hr_catch_interruptions first. */
int hr_run_logged(struct hr_logged *run, struct hr_error *error);

/* Dies of the signal that was caught, if there is one. */
void hr_die_if_interrupted(void);

#endif
