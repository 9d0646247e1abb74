/* The core-hours that each run held and lost, with no hour counted twice. */
#ifndef HR_POSTPROC_ANALYSIS_JOBS_HOURS_H
#define HR_POSTPROC_ANALYSIS_JOBS_HOURS_H

#include "postproc/analysis/jobs/job.h"

/* Sets `share` and `hours` for the runs of one Slurm job, or for one run without such a job. */
void hr_count_hours(struct hr_job **runs, size_t count);

/* The kind of finding that a part of the run's loss goes to: "idle_cores", "unused_memory", or else
 * that of its first finding. */
const char *hr_cause_of(const struct hr_job *job, enum hr_job_loss part);

/* HR_LOST_TO_IDLE_CORES or HR_LOST_TO_UNUSED_MEMORY if that costs most, and else HR_LOST_TO_WAITS,
 * which stands for all that is lost in the program. */
enum hr_job_loss hr_main_loss(const struct hr_job *job);

/* With NaN as nothing, unless both are. */
double hr_sum_known(double a, double b);

#endif
