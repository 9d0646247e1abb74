/* Which counters make up the floating-point operations. A set of counters has a bit for each id. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_FLOPS_H
#define HR_POSTPROC_ANALYSIS_RUN_FLOPS_H

#include "postproc/analysis/run/run.h"

/* The bit of each preset, or 0. */
struct hr_flop_presets {
    unsigned any, doubles, singles;
};

struct hr_flop_presets hr_flop_presets_of(const struct hr_profile *profile);

/* Those among a thread's `counted` ones that are to be added up. */
unsigned hr_flop_counters(struct hr_flop_presets presets, unsigned counted);

/* A sentence that says which precision the threads' counters leave out, or NULL if none. */
const char *hr_flops_caveat(const struct hr_run_model *run);

#endif
