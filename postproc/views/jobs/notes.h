/* A short plain note for each user, for the site to send. */
#ifndef HR_POSTPROC_VIEWS_JOBS_NOTES_H
#define HR_POSTPROC_VIEWS_JOBS_NOTES_H

#include "postproc/analysis/jobs/job_set.h"
#include "runtime/format/error.h"

/* Writes USER.txt in `folder`, which it makes, for each user of a ranked set. A note names nobody
 * else's runs, and only the caller can read it. */
bool hr_write_notes(const struct hr_job_set *set, const char *folder, size_t *count,
                    struct hr_error *error);

#endif
