/* What the findings on page faults and on the allocator share. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_MEMORY_GAIN_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_MEMORY_GAIN_H

#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/memory/savings.h"

/* Less than this is a few samples, which may have fallen there by chance. */
#define HR_LEAST_MEMORY_COST_S 0.03

/* With its speedup and range. NULL if the gain is too small to mention. */
struct hr_finding *hr_add_memory_finding(struct hr_finder *finder, const char *kind,
                                         const struct hr_memory_savings *savings,
                                         const char *title);

#endif
