/* What is kept of one profile, to rank it among thousands. docs/jobs.md defines the figures. */
#ifndef HR_POSTPROC_ANALYSIS_JOBS_JOB_H
#define HR_POSTPROC_ANALYSIS_JOBS_JOB_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Unknown is "". Those of all jobs in a set are in one GStringChunk, so pointers compare. */
struct hr_job_texts {
    const char *user, *account, *cluster, *partition;
    const char *job, *step, *array_job, *array_task;
    const char *program, *command, *build_id;
    const char *finding, *finding_title, *advice; /* The report's first finding. */
};

/* Unknown is NaN. Cores are physical ones. */
struct hr_job_figures {
    uint64_t run_id;        /* The same for copies of one run; 0 if that cannot be told. */
    uint64_t allocation_id; /* The same for the runs of one Slurm job; 0 without one. */
    uint64_t like_id;       /* The same for runs of one command on the same resources. */
    uint32_t owner;         /* Of the file. */
    bool complete;
    bool is_parent;        /* Its child processes did most of the work. */
    double start_s, end_s; /* Since 1970. */
    double elapsed_s, ranks, threads, nodes;
    double efficiency, speedup; /* The report's parallel efficiency and possible speedup. */
    double saving;              /* The share of its time that the findings would save. */
    double busy_cores;          /* Those that had a thread or a child process. */
    double waiting_share;       /* Of their time. */
    double sent_bytes, peak_bytes;
    double given_cores, given_bytes, time_limit_s; /* Of the whole Slurm job. */
    double bytes_per_core;                         /* A node's memory over its cores. */
};

struct hr_job_node {
    const char *host;
    double work_s; /* The most that one of its ranks spent outside MPI. */
};

enum hr_job_loss {
    HR_LOST_TO_WAITS,
    HR_LOST_TO_SLOW_WORK,
    HR_LOST_TO_IDLE_CORES,
    HR_LOST_TO_UNUSED_MEMORY,
    HR_JOB_LOSS_COUNT
};

/* Core-hours. A part that is unknown is NaN, and so is `lost` if all are. */
struct hr_core_hours {
    double held, lost, parts[HR_JOB_LOSS_COUNT];
};

/* One block of memory, which g_free frees. */
struct hr_job {
    struct hr_job_texts is;
    struct hr_job_figures has;

    /* Set by the hr_job_set that holds it. */
    const char *file;
    bool is_selected;
    double share; /* Its part of what the Slurm job was given, while it ran. */
    struct hr_core_hours hours;
    double usual_s;    /* The median time of its like, or NaN. */
    bool is_slow;      /* It took longer than their scatter explains. */
    bool is_new_build; /* None of them was this build of the program. */

    size_t node_count;          /* 0 unless it is a complete run on several nodes. */
    struct hr_job_node nodes[]; /* In the order of their lowest ranks. */
};

/* With empty texts and unknown figures. */
struct hr_job *hr_job_new(size_t node_count);

/* Appends the job as bytes that only this build of Headroom can read. */
void hr_job_pack(const struct hr_job *job, GByteArray *bytes);

/* NULL if the bytes are no job. Its texts point into them, until hr_job_keep_texts. */
struct hr_job *hr_job_unpack(const char *bytes, size_t size);
void hr_job_keep_texts(struct hr_job *job, GStringChunk *texts);

/* Earlier runs first, for g_ptr_array_sort. */
int hr_compare_job_times(const void *left, const void *right);

#endif
