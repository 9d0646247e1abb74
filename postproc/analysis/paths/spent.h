/* One measure of time by call path that adds up, as a flame graph needs: sampled time outside MPI,
 * on a CPU or blocked, and the wall time inside MPI. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_SPENT_H
#define HR_POSTPROC_ANALYSIS_PATHS_SPENT_H

#include "postproc/analysis/paths/call_tree.h"

struct hr_spent_time {
    uint32_t node;
    int32_t thread; /* -1 for several. */
    double time_s;
    double samples; /* For MPI, as many as that time would have had. */
};

/* A rank's struct hr_spent_time. A node may come several times. What a wait calls inside its
 * library counts as the wait's own time. The caller frees the array. */
GArray *hr_spent_times(const struct hr_call_tree *tree, const struct hr_run_rank *rank);

/* An MPI call, or a wait for other threads. */
bool hr_node_waits(const struct hr_call_node *node);

#endif
