/* Tells whether the job behind a spool still runs, without locks, which some file systems lack. */
#ifndef HR_POSTPROC_STORE_LIVENESS_H
#define HR_POSTPROC_STORE_LIVENESS_H

#include "runtime/format/profile.h"
#include "runtime/format/save_schedule.h"

enum hr_liveness {
    HR_ENDED,
    HR_RUNNING,       /* A process of it is on this host. */
    HR_MAYBE_RUNNING, /* Its ranks are elsewhere, and were heard from too lately to call them dead.
                       */
};

/* A running job has at least two heartbeats in this time. */
enum { HR_SILENCE_S = 3 * HR_HEARTBEAT_S };

enum hr_liveness hr_liveness(const struct hr_profile *profile);

/* Whether the rank ran on this host. */
bool hr_is_here(const struct hr_rank *rank);

/* When the latest of its ranks was saved, since 1970. */
double hr_last_saved(const struct hr_profile *profile);

/* Whether a profile is of the same run as a spool, and has all that the spool has. */
bool hr_supersedes(const struct hr_profile *written, const struct hr_profile *spooled);

#endif
