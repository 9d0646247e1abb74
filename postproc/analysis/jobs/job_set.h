/* All that one call of `headroom jobs` has read. */
#ifndef HR_POSTPROC_ANALYSIS_JOBS_JOB_SET_H
#define HR_POSTPROC_ANALYSIS_JOBS_JOB_SET_H

#include "postproc/analysis/jobs/selection.h"

/* Why a file is not ranked. */
enum hr_omission {
    HR_DAMAGED,
    HR_UNREADABLE,
    HR_STILL_RUNNING,
    HR_SAME_RUN,
    HR_NOT_A_JOB, /* A link, another HDF5 file, or a run without times. */
    HR_OMISSION_COUNT
};
extern const char *const hr_omission_names[HR_OMISSION_COUNT];

struct hr_omitted {
    const char *file, *reason;
    enum hr_omission kind;
};

typedef struct hr_job_set {
    struct hr_job_selection selection; /* Its names are not owned. */
    GPtrArray *jobs;                   /* Owns each struct hr_job. */
    GArray *omitted;                   /* struct hr_omitted */
    size_t unselected, unselectable;   /* The second lack what the selection asks about. */
    size_t files_read, files_indexed;
    GStringChunk *texts;
} hr_job_set;

struct hr_job_set *hr_job_set_new(struct hr_job_selection selection);
void hr_job_set_free(struct hr_job_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_job_set, hr_job_set_free)

/* Takes the job over, and copies its texts. Beside those that are selected, it needs the runs that
 * share a Slurm job or a `like_id` with them, so that no figure depends on the selection. */
void hr_add_job(struct hr_job_set *set, struct hr_job *job, const char *file);
void hr_omit(struct hr_job_set *set, const char *file, enum hr_omission kind, const char *reason);

/* Drops copies, works out hours and slow runs, and leaves the selected jobs, worst first. */
void hr_rank_jobs(struct hr_job_set *set);

#endif
