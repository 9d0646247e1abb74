/* What the findings on page faults, the allocator and growth share. Private to this folder. */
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

/* Adds "WHY, so expect a speedup of 2× to 5×." to the evidence, if the finding has a range. */
void hr_tell_range(const struct hr_finder *finder, struct hr_finding *finding, const char *why);

/* Whether the first touches are mostly those of steady growth, and not those of start-up. */
bool hr_growth_takes_most_new_memory(const struct hr_run_model *run);

#endif
