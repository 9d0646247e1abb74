/* Fills a set of jobs from trees of profiles, reading only what the index does not know. */
#ifndef HR_POSTPROC_SURVEY_SURVEY_H
#define HR_POSTPROC_SURVEY_SURVEY_H

#include "postproc/analysis/jobs/job_set.h"
#include "runtime/format/error.h"

struct hr_survey_options {
    const char *index; /* A path, or NULL for the default. */
    bool without_index;
    int readers;
    double limit_s; /* As in readers.h. */
};

/* `roots` ends with NULL. It fails if one of them does not exist, or if they hold nothing at all;
 * what cannot be read is only omitted. The set is not yet ranked. */
bool hr_survey(char **roots, const struct hr_survey_options *options, struct hr_job_set *set,
               struct hr_error *error);

#endif
