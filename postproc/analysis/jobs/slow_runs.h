/* Runs that took longer than their like. */
#ifndef HR_POSTPROC_ANALYSIS_JOBS_SLOW_RUNS_H
#define HR_POSTPROC_ANALYSIS_JOBS_SLOW_RUNS_H

#include "postproc/analysis/jobs/job.h"

/* Sets `usual_s`, `is_slow` and `is_new_build` for runs with one `like_id`, earliest first. */
void hr_find_slow_runs(struct hr_job **runs, size_t count);

#endif
