/* What acting on all findings would gain, with no second saved twice. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_TOGETHER_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_TOGETHER_H

#include "postproc/analysis/findings/findings.h"

struct hr_possible_speedup {
    double speedup, low, high;   /* All NaN, or 1 and more. */
    const char *unknown_because; /* NULL if they are known. */
};

struct hr_possible_speedup hr_possible_speedup_of(const struct hr_run_model *run);

#endif
