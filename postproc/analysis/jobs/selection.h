/* Which jobs the user asked for. */
#ifndef HR_POSTPROC_ANALYSIS_JOBS_SELECTION_H
#define HR_POSTPROC_ANALYSIS_JOBS_SELECTION_H

#include "postproc/analysis/jobs/job.h"

struct hr_job_selection {
    double since_s, until_s; /* When they ended. NaN for no limit. */
    /* Names in any case, or patterns with * and ?. NULL for all. */
    char **users, **accounts, **programs;
};

bool hr_selects(const struct hr_job_selection *selection, const struct hr_job *job);

/* Whether the job lacks the date, user or account that the selection asks about. */
bool hr_cannot_select(const struct hr_job_selection *selection, const struct hr_job *job);

#endif
