/* What acting on all findings would gain, with no second saved twice. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_TOGETHER_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_TOGETHER_H

#include "postproc/analysis/findings/findings.h"

enum hr_range_point { HR_AT_LEAST, HR_LIKELY, HR_AT_MOST };

/* Whether the finding has a number or a range that enters the figure. */
bool hr_counts_together(const struct hr_finding *finding);

/* 1 or more, for a complete run. */
double hr_speedup_together(const struct hr_run_model *measured, enum hr_range_point point);

#endif
