/* Reduces a run to a job, with the analyses that `report` uses. */
#ifndef HR_POSTPROC_ANALYSIS_JOBS_FACTS_H
#define HR_POSTPROC_ANALYSIS_JOBS_FACTS_H

#include "postproc/analysis/findings/findings.h"
#include "postproc/analysis/jobs/job.h"

/* The run is a timed one with some length, read with HR_READ_FOR_FINDINGS. `owner` is the user id
 * of its file. The job's texts go into `texts`. */
struct hr_job *hr_job_of(const struct hr_run_model *run, uint32_t owner, GStringChunk *texts);

#endif
