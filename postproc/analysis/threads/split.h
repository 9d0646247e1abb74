/* What useful time really went into. docs/system.md has the definitions. Needs HR_READ_SAMPLES. */
#ifndef HR_POSTPROC_ANALYSIS_THREADS_SPLIT_H
#define HR_POSTPROC_ANALYSIS_THREADS_SPLIT_H

#include "postproc/analysis/run/run.h"

/* The first parts are those of enum hr_activity. */
enum { HR_WAITS_FOR_CORE = HR_ACTIVITY_COUNT, HR_PART_COUNT };

/* Estimates that sum to the useful time. Those on the CPU are NaN with hr_why_no_activities. */
struct hr_split {
    double part_s[HR_PART_COUNT];
};

struct hr_split hr_split_of(const struct hr_run_model *run, const struct hr_run_thread *thread);

/* Summed over the counted ones among some neighbouring threads of the run. */
struct hr_split hr_sum_splits(const struct hr_run_model *run, const struct hr_run_thread *threads,
                              size_t count);

/* Summed over counted threads, in any state. Unknown is NaN or -1. */
struct hr_kernel_totals {
    double kernel_s;         /* As the kernel books it. */
    double sampled_kernel_s; /* Page faults and system calls. */
    double futex_s, polling_s;
    int64_t looks;
};

struct hr_kernel_totals hr_kernel_totals_of(const struct hr_run_model *run);

/* Why the samples do not tell the kernel's time from the program's, or NULL if they do. */
const char *hr_why_no_activities(const struct hr_run_model *run);

#endif
