/* The time that the program's threads spend beneath a GPU's runtime. What the GPU does meanwhile is
 * not measured. docs/unseen.md has the rules. These need HR_READ_PATHS. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_GPU_H
#define HR_POSTPROC_ANALYSIS_PATHS_GPU_H

#include "postproc/analysis/paths/call_tree.h"
#include "postproc/analysis/run/groups.h"

/* One call into a runtime on one path, summed over threads. */
struct hr_gpu_wait {
    struct hr_group_key key;
    const char *runtime, *call;
    struct hr_path_place caller;
    double spinning_s, blocked_s, time_s;
};

struct hr_gpu_use {
    const char *runtime; /* The one with most time. NULL if the program was not seen to use any. */
    const char *missing; /* Why the times are NaN, or NULL. */
    struct hr_groups *waits; /* struct hr_gpu_wait, the longest first. */
    double spinning_s;
    double blocked_s; /* Of the threads at which the kernel allowed a look. */
    double longest_s; /* On one thread. */
};

/* Computed on first use and freed with the run. */
const struct hr_gpu_use *hr_gpu_use_of(const struct hr_run_model *run);

/* `longest_s` holds no waits for a core, so this is its share of the run as on free cores. Needs
 * HR_READ_FREE_CORES. */
double hr_gpu_share_of(const struct hr_run_model *run);

/* Whether a row of /path_times is a runtime's doing, and so nothing that the program could mend. */
bool hr_is_under_gpu(const struct hr_run_model *run, const struct hr_path_time *time);

/* The same for most of the CPU time in the module with this file name, as for a kernel that runs on
 * the CPU, or the compiler that builds it. */
bool hr_module_is_under_gpu(const struct hr_run_model *run, const char *name);

#endif
