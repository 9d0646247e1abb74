/* Core-hours summed by user, account, program, Slurm job, cause and day. */
#ifndef HR_POSTPROC_ANALYSIS_JOBS_SUMS_H
#define HR_POSTPROC_ANALYSIS_JOBS_SUMS_H

#include "postproc/analysis/jobs/job.h"

enum hr_job_grouping {
    HR_BY_NOTHING,
    HR_BY_USER,
    HR_BY_ACCOUNT,
    HR_BY_PROGRAM,
    HR_BY_SLURM_JOB, /* An array is one. Runs outside Slurm are left out. */
    HR_BY_DAY,       /* On which they ended. */
    HR_BY_CAUSE,     /* A run counts for each cause of its losses. Only `lost` is summed. */
};

struct hr_job_sum {
    char *name; /* "" for the runs of which it is unknown. */
    size_t runs;
    struct hr_core_hours hours;
    const struct hr_job *worst;
};

/* An array that owns its struct hr_job_sum, most lost first. `jobs` are in that order too. */
GPtrArray *hr_sum_jobs(const GPtrArray *jobs, enum hr_job_grouping grouping);

/* For sorting: negative if `a` lost more. Unknown comes last. */
int hr_compare_hours(const struct hr_core_hours *a, const struct hr_core_hours *b);

#endif
