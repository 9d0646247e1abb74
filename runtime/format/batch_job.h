/* Who runs this process, and what Slurm gave its job, from the variables that Slurm sets. */
#ifndef HR_FORMAT_BATCH_JOB_H
#define HR_FORMAT_BATCH_JOB_H

#include "runtime/format/profile.h"

/* Fills in the user, account, job and step of `run`, and under Slurm adds the row of /batch_job. */
void hr_describe_batch_job(struct hr_profile *profile, struct hr_run *run);

/* Those of a heterogeneous job, or else 1. */
int hr_job_components(void);

#endif
