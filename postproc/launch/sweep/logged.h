/* Runs one command of a sweep, and passes on the signals that end the sweep. */
#ifndef HR_POSTPROC_LAUNCH_SWEEP_LOGGED_H
#define HR_POSTPROC_LAUNCH_SWEEP_LOGGED_H

#include "runtime/format/error.h"

/* From now on, SIGINT, SIGTERM and SIGHUP stop the running command instead of this process. */
void hr_catch_interruptions(void);

/* The signal that was caught, or 0. */
int hr_interruption(void);

/* Runs a command with both of its outputs in the file `log`, for at most `timeout_s` unless that is
 * 0. Returns its status as a shell gives it, with an error if that is not 0. */
int hr_run_logged(char **command, char **environment, const char *log, unsigned timeout_s,
                  struct hr_error *error);

#endif
