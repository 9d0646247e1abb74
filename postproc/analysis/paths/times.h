/* Sums of time by node, for the analyses of this folder. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_TIMES_H
#define HR_POSTPROC_ANALYSIS_PATHS_TIMES_H

#include "postproc/analysis/paths/call_tree.h"

/* A rank's rows of /path_times. */
const struct hr_path_time *hr_path_times_of(const struct hr_call_tree *tree,
                                            const struct hr_run_rank *rank, size_t *count);

/* As hr_self_times, but in any order, and a node may come several times. */
GArray *hr_unmerged_self_times(const struct hr_call_tree *tree, const struct hr_run_rank *rank);

void hr_add_call_time(struct hr_call_time *sum, const struct hr_call_time *time);

/* Fills each node's inclusive time, which was zero, from the self times. */
void hr_add_up_callees(const struct hr_call_tree *tree, struct hr_node_time *times);

#endif
