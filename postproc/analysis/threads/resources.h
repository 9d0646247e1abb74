/* What the kernel accounts for, summed over a run. Unknown is NaN. */
#ifndef HR_POSTPROC_ANALYSIS_THREADS_RESOURCES_H
#define HR_POSTPROC_ANALYSIS_THREADS_RESOURCES_H

#include "postproc/analysis/run/run.h"

struct hr_resources {
    /* Over counted threads. */
    double cpu_s, runnable_s;
    double voluntary_switches, involuntary_switches, minor_faults, major_faults;
    double read_bytes, written_bytes;
    /* Over ranks. */
    double peak_memory_bytes, max_rank_memory_bytes;
};

struct hr_resources hr_resources_of(const struct hr_run_model *run);

#endif
