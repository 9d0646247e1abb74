/* What each thread would save by a remedy against page faults or the allocator's time. */
#ifndef HR_POSTPROC_ANALYSIS_MEMORY_SAVINGS_H
#define HR_POSTPROC_ANALYSIS_MEMORY_SAVINGS_H

#include "postproc/analysis/memory/faults.h"

enum { HR_SAVES_LEAST, HR_SAVES_LIKELY, HR_SAVES_MOST, HR_SAVING_ESTIMATES };

/* Seconds, in arrays parallel to the run's threads. */
typedef struct hr_memory_savings {
    double *thread_s[HR_SAVING_ESTIMATES];
} hr_memory_savings;

void hr_clear_memory_savings(struct hr_memory_savings *savings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hr_memory_savings, hr_clear_memory_savings)

/* If freed memory were kept. `unloaded` is the run as on free cores. */
struct hr_memory_savings hr_savings_by_keeping(const struct hr_run_model *run,
                                               const struct hr_run_model *unloaded);

/* If new memory came in huge pages. */
struct hr_memory_savings hr_savings_by_huge_pages(const struct hr_run_model *run);

/* If the code that has this share of the allocator's time reused its blocks. */
struct hr_memory_savings hr_savings_by_reuse(const struct hr_run_model *run, double share);

/* What the ranks' peaks gained in the run. */
double hr_new_bytes(const struct hr_run_model *run);

#endif
