/* Runs one command of a sweep, and passes on the signals that end the sweep. */
#ifndef HR_SWEEP_CHILD_H
#define HR_SWEEP_CHILD_H

#include "runtime/profile/error.h"

/* From now on, SIGINT, SIGTERM and SIGHUP stop the running command instead of this process. */
void hr_catch_interruptions(void);

/* The signal that was caught, or 0. */
int hr_interruption(void);

/* Runs a command with both of its outputs in the file `log`. True if it exited with status 0 within
 * `timeout_s`, which is 0 for no limit. */
bool hr_run_logged(char **command, char **environment, const char *log, unsigned timeout_s,
                   struct hr_error *error);

#endif
