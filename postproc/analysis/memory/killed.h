/* Whether a lack of memory ended a run. */
#ifndef HR_POSTPROC_ANALYSIS_MEMORY_KILLED_H
#define HR_POSTPROC_ANALYSIS_MEMORY_KILLED_H

#include "postproc/analysis/memory/usage.h"

enum hr_memory_blame {
    HR_BLAME_NOT_ASKED, /* The run ended well, or goes on. */
    HR_BLAME_UNKNOWN,
    HR_BLAME_UNLIKELY,
    HR_BLAME_POSSIBLE,
    HR_BLAME_LIKELY,
    HR_BLAME_COUNT
};

struct hr_memory_verdict {
    enum hr_memory_blame blame;
    const struct hr_memory_pool *pool; /* What it rests on, from HR_BLAME_UNLIKELY on. */
    double rise_bytes_per_s;           /* Of that pool, just before the last saves. */
    bool kernel_killed;                /* Its node's kernel killed some process for memory then. */
};

struct hr_memory_verdict hr_memory_verdict_of(const struct hr_run_model *run);

/* Sentences that give the verdict and its grounds; NULL if there is none. The caller frees it. */
char *hr_memory_verdict_text(const struct hr_run_model *run,
                             const struct hr_memory_verdict *verdict);

#endif
