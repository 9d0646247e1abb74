/* What one call has seen, kept out of memory: each path, and the jobs that were not selected. It is
 * a temporary SQLite database, which has no name and goes to disk only once it is large. */
#ifndef HR_POSTPROC_SURVEY_SHELF_H
#define HR_POSTPROC_SURVEY_SHELF_H

#include "postproc/analysis/jobs/job_set.h"
#include "runtime/format/error.h"

struct hr_shelf *hr_shelf_new(void);

/* False if the path was noted before. */
bool hr_shelf_note_path(struct hr_shelf *shelf, const char *path);
bool hr_shelf_has_path(struct hr_shelf *shelf, const char *path);

void hr_shelf_put_job(struct hr_shelf *shelf, const struct hr_job *job, const char *file);

/* Adds the jobs that those in the set share cores with or are compared with, and frees the shelf.
 * False if it has failed at any time, as on a full disk. */
bool hr_shelf_finish(struct hr_shelf *shelf, struct hr_job_set *set, struct hr_error *error);

#endif
