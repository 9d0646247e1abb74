/* The names of a run's profile and spool. */
#ifndef HR_NAMING_H
#define HR_NAMING_H

#include "runtime/base/base.h"

#include <limits.h>

struct hr_naming {
    char output[PATH_MAX]; /* The profile's name, if this is the lowest rank. */
    /* These two name the spool, and every rank of a job arrives at the same. */
    char shared_output[PATH_MAX];
    char run_id[32];
    bool was_too_long; /* So `output` is only the start of the name that was asked for. */
};

/* `tag` goes before the extension, and may be empty. */
void hr_name_run(struct hr_naming *naming, int rank, int ranks, const char *tag);

#endif
