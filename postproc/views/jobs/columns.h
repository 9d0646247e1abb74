/* Words and columns that the tables of `headroom jobs` share. */
#ifndef HR_POSTPROC_VIEWS_JOBS_COLUMNS_H
#define HR_POSTPROC_VIEWS_JOBS_COLUMNS_H

#include "postproc/analysis/jobs/job.h"
#include "postproc/document/document.h"

/* "4711.0", or for a task of an array "4711_3.0"; NULL outside Slurm. The caller frees these. */
char *hr_job_label(const struct hr_job *job);
/* What costs the run most, as a heading. */
char *hr_describe_main_loss(const struct hr_job *job);
/* "from 2026-03-01 to 2026-03-07", "on 2026-03-01", or NULL if no job has a date. */
char *hr_describe_period(const GPtrArray *jobs);

/* `hours` points to those of each row. */
void hr_add_hours_columns(struct hr_section *table, const struct hr_core_hours *const *hours);
void hr_add_lost_hours_columns(struct hr_section *table, const struct hr_core_hours *const *hours,
                               unsigned flags);

void hr_add_program_column(struct hr_section *table, struct hr_job *const *runs);
/* What tells one run from another, in a list of them. */
void hr_add_run_columns(struct hr_section *table, struct hr_job *const *runs, unsigned user_flags);
void hr_add_file_column(struct hr_section *table, struct hr_job *const *runs, unsigned flags);

#define HR_NO_SPEEDUP "in runs whose report has no possible speedup, such as unfinished ones."
#define HR_NO_WAITS "in runs whose threads' waits are unknown. Their reports say why."
#define HR_NO_USER "in older profiles, which record no user."
#define HR_NO_ACCOUNT "in older profiles, and where Slurm named no account."
#define HR_NO_ALLOCATION "in older profiles, and in runs outside Slurm."

#endif
