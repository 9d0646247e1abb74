/* The CPU time of child processes, which are not profiled. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_CHILDREN_H
#define HR_POSTPROC_ANALYSIS_RUN_CHILDREN_H

#include "postproc/analysis/run/run.h"

struct hr_children {
    double cpu_s; /* Over all ranks. NaN in an older profile. */
    double share; /* Of theirs and the ranks' own together. */
    const struct hr_run_rank *busiest;
    double most_cpu_s;           /* That rank's. */
    const char *too_low_because; /* NULL if all of them were seen. */
    bool matter;                 /* On some rank they could take a noticeable part of the run. */
};

struct hr_children hr_children_of(const struct hr_run_model *run);

#endif
