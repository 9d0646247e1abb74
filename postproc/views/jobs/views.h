/* The views of `headroom jobs`. Each subject is a ranked struct hr_job_set. */
#ifndef HR_POSTPROC_VIEWS_JOBS_VIEWS_H
#define HR_POSTPROC_VIEWS_JOBS_VIEWS_H

#include "postproc/analysis/jobs/job_set.h"
#include "postproc/document/document.h"

/* `rows` is how many text shows of each table. With HR_ONE_SCREEN, the views together fit one. */
enum { HR_ONE_SCREEN = 0 };

void hr_jobs_overview(const struct hr_job_set *set, size_t rows, struct hr_document *document);
void hr_jobs_ranking(const struct hr_job_set *set, size_t rows, struct hr_document *document);
void hr_jobs_causes(const struct hr_job_set *set, size_t rows, struct hr_document *document);
void hr_jobs_users(const struct hr_job_set *set, size_t rows, struct hr_document *document);
void hr_jobs_programs(const struct hr_job_set *set, size_t rows, struct hr_document *document);
void hr_jobs_slurm_jobs(const struct hr_job_set *set, size_t rows, struct hr_document *document);
void hr_jobs_days(const struct hr_job_set *set, size_t rows, struct hr_document *document);
void hr_jobs_history(const struct hr_job_set *set, size_t rows, struct hr_document *document);
void hr_jobs_outliers(const struct hr_job_set *set, size_t rows, struct hr_document *document);
void hr_jobs_skipped(const struct hr_job_set *set, size_t rows, struct hr_document *document);

/* Adds a line for each kind of outlier that there is. */
void hr_tell_of_outliers(const struct hr_job_set *set, struct hr_section *prose);

/* The default for text. */
void hr_jobs_summary(const struct hr_job_set *set, struct hr_document *document);

/* "Jobs of ada", as the selection says. The caller frees it. */
char *hr_jobs_title(const struct hr_job_selection *selection);

#endif
