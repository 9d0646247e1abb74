/* What `headroom run` does once its command has ended. */
#ifndef HR_LAUNCH_OUTCOME_H
#define HR_LAUNCH_OUTCOME_H

#include "postproc/launch/child.h"

#include <time.h>

struct hr_launch {
    char **command;      /* As the user gave it. */
    const char *pattern; /* The profile's absolute name, with its % patterns. */
    const char *ledger;  /* May be NULL. */
    bool quiet, disabled;
    struct timespec started; /* By the clock of the file system. */
    struct hr_child child;
};

/* Recovers the spools that are left, says why if there is no profile, and keeps the records of
 * failed runs up to date. */
void hr_clean_up_after_run(const struct hr_launch *launch);

/* Says so if the loader will keep the runtime out of a program. */
bool hr_explain_obstacle(const char *program);

#endif
