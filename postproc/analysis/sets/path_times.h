/* The time of each node of a run's call tree, as a digest keeps it. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_PATH_TIMES_H
#define HR_POSTPROC_ANALYSIS_SETS_PATH_TIMES_H

#include "postproc/analysis/paths/call_tree.h"

/* With callees, other than waits. A wait has only its own. */
struct hr_path_sum {
    double time_s, samples; /* Over all threads. */
    double critical_s;   /* On the thread that has most; for a wait that is for no lock, on the mean
                            rank. */
    double self_s;       /* Over all threads, without callees. */
    double with_waits_s; /* As time_s, but with every callee. */
    bool is_kept;        /* Else it is tiny, and part of its caller's own time. */
};

/* For each node. The caller frees it. */
struct hr_path_sum *hr_sum_paths(const struct hr_call_tree *tree);

/* A wait for a lock, unlike one at a barrier, is no symptom of another path's work. */
bool hr_waits_for_lock(enum hr_callee_kind kind, const char *name);

#endif
