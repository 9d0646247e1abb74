/* The record `<profile's name>.failed`, which `headroom run` leaves for `headroom compare` when a
 * command is missing or fails. It is one JSON object with the fields below. */
#ifndef HR_POSTPROC_STORE_FAILURE_H
#define HR_POSTPROC_STORE_FAILURE_H

#include "runtime/format/error.h"

#define HR_FAILURE_SUFFIX ".failed"
#define HR_FAILED_TO_BUILD "failed to build"
#define HR_FAILED_TO_RUN "failed to run"

struct hr_failure {
    char *status;    /* HR_FAILED_TO_BUILD or HR_FAILED_TO_RUN. */
    int exit_status; /* As a shell gives it: 128 and the number for a signal. */
    char *command;   /* Quoted for a shell. */
    char *program;   /* Its first word. */
    char *reason;
    char *profile; /* Name in the same folder of the profile that the run still wrote, or NULL. */
};

/* Writes a record beside `output`, under a numbered name if there is one already. */
bool hr_failure_write(const char *output, const struct hr_failure *failure, struct hr_error *error);

/* Fills `failure`, which the caller clears even on failure. */
bool hr_failure_read(const char *path, struct hr_failure *failure, struct hr_error *error);

void hr_failure_clear(struct hr_failure *failure);

/* After a success, deletes the records beside `output` that would now mislead: all but those that
 * mark another profile, which is still there, as that of a failed run. */
void hr_failure_remove_stale(const char *output, const char *written);

#endif
