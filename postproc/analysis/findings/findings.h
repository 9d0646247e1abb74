/* What to change in a run, best first. docs/report.md lists the kinds and how they rank. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_FINDINGS_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_FINDINGS_H

#include "postproc/analysis/run/place.h"
#include "postproc/analysis/run/run.h"

/* What a finding rests on. Each tier ranks above the next, whatever the speedups. */
enum hr_tier {
    HR_TIER_ALARM,    /* The run did not end well, or cannot be judged. */
    HR_TIER_MEASURED, /* A loss that was measured, or a build without optimisation. */
    HR_TIER_HEALTHY,  /* Says that there is none. */
    HR_TIER_CHECK,    /* A failed check whose cost is unknown. */
    HR_TIER_BOUND,    /* An optimistic bound. */
    HR_TIER_CAVEAT,   /* A reason to doubt the figures. */
    HR_TIER_COUNT
};

struct hr_finding {
    const char *kind; /* As in "rank_imbalance" */
    const char *view; /* The view that has the details. */
    enum hr_tier tier;
    double speedup; /* NaN if it cannot be predicted. */
    double weight;  /* Ranks it within its tier: the speedup, or a guess at it. */
    GString *title, *evidence, *advice;
    struct hr_source_place place;
};

/* An array of struct hr_finding that the run owns. It is never empty. */
const GPtrArray *hr_findings_of(const struct hr_run_model *run);

#endif
