/* The one figure of a run, as the closing line, the summary, the page and JSON give it. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_HEADLINE_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_HEADLINE_H

#include "postproc/analysis/findings/findings.h"

struct hr_headline {
    double speedup, low, high;   /* From acting on all findings. All NaN, or 1 and more. */
    const char *unknown_because; /* NULL if they are known. */
    char omits[64];              /* Why more may be gained, as "1 finding has no number"; or "". */
    const struct hr_finding *first;
};

/* Needs HR_READ_FOR_FINDINGS. The run owns what it points to. */
struct hr_headline hr_headline_of(const struct hr_run_model *run);

/* The share of the run that the findings would save, or NaN. It is known too where the speedup is
 * too large to state. */
double hr_headline_saving(const struct hr_headline *headline);

/* "1.65× (1.55 to 1.75)" or "unknown, as the run did not finish", which the caller frees. */
char *hr_headline_text(const struct hr_headline *headline, const char *times_sign);

#endif
