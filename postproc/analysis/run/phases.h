/* The phases that a program names, each judged as a run of its own. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_PHASES_H
#define HR_POSTPROC_ANALYSIS_RUN_PHASES_H

#include "postproc/analysis/run/run.h"

struct hr_phase_sum {
    const char *name;
    double wall_s; /* On the rank that spent longest in it. */
    int64_t entries, ranks;
    struct hr_metrics metrics;
};

/* An array of struct hr_phase_sum, longest first, that the run owns. */
const GPtrArray *hr_phases_of(const struct hr_run_model *run);

#endif
