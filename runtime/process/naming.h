/* The names of a run's profile and spool. */
#ifndef HR_NAMING_H
#define HR_NAMING_H

#include "runtime/base/base.h"
#include "runtime/format/user.h"

#include <limits.h>
#include <time.h>

struct hr_naming {
    char output[PATH_MAX]; /* The profile's name, if this is the lowest rank. */
    /* These two name the spool, and every rank of a job arrives at the same. */
    char shared_output[PATH_MAX];
    char run_id[32];
    bool was_too_long; /* So `output` is only the start of the name that was asked for. */

    /* The rest is for folders.h. */
    size_t fixed_bytes; /* The folders at the start that no pattern changes, with their slash. */
    char user[HR_USER_BYTES];
    char eve[PATH_MAX]; /* Just after midnight, `shared_output` as it was before; else empty. */
    time_t eve_ends;    /* By then, a rank that came before midnight has made the spool. */
    int file_mode;      /* As in /run. */
};

/* `tag` goes before the extension, and may be empty. */
void hr_name_run(struct hr_naming *naming, int rank, int ranks, const char *tag);

#endif
