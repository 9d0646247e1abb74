/* Turns the spool of a killed or running job into a profile. */
#ifndef HR_POSTPROC_STORE_RECOVERY_H
#define HR_POSTPROC_STORE_RECOVERY_H

#include "postproc/store/streamed.h"

#include <glib.h>
#include <limits.h>

/* The spool folders of a profile's name, oldest first, or `path` itself if it is a folder. */
GPtrArray *hr_find_spools(const char *path);

/* The profile's name that a spool folder was made for, which the caller frees. */
char *hr_spool_output(const char *folder);

/* The path of a file in the same folder as a spool, which the caller frees. */
char *hr_beside_spool(const char *folder, const char *name);

/* What the caller knows about the job. */
enum hr_job_knowledge {
    HR_JOB_UNKNOWN,
    HR_JOB_LAUNCHER_ENDED, /* Ranks on this host may linger, but those elsewhere are gone. */
    HR_JOB_ENDED,
};

struct hr_recovery {
    struct hr_profile profile;           /* The caller frees it, even on failure. */
    hr_packed *streamed[HR_TABLE_COUNT]; /* Its large tables, until they are written. */
    char wanted[PATH_MAX], written[PATH_MAX];
    bool running;         /* The job goes on, so its spool is still there. */
    bool already_written; /* The job had written its profile, and only the spool was left. */
};

/* Writes the profile beside the spool and removes the spool. Under a running job it fails, unless
 * `elsewhere` names another file for a copy. */
bool hr_recover_spool(const char *folder, const char *elsewhere, enum hr_job_knowledge knowledge,
                      struct hr_recovery *recovery, struct hr_error *error);

#endif
