/* Sums of time by node, for the analyses of this folder. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_TIMES_H
#define HR_POSTPROC_ANALYSIS_PATHS_TIMES_H

#include "postproc/analysis/paths/call_tree.h"

/* A rank's rows of /path_times, which the caller frees. */
struct hr_path_time *hr_path_times_of(const struct hr_call_tree *tree,
                                      const struct hr_run_rank *rank, size_t *count);

/* Likewise of /contexts, which the other tables' `context` indexes. */
struct hr_context *hr_contexts_of(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                                  size_t *count);

bool hr_is_of_counted_thread(const struct hr_run_rank *rank, const struct hr_path_time *row);

/* The caller's row among the rank's in /contexts, or -1. */
int32_t hr_parent_of_context(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                             int32_t context);

/* As hr_self_times, but in any order, and a node may come several times. */
GArray *hr_unmerged_self_times(const struct hr_call_tree *tree, const struct hr_run_rank *rank);

void hr_add_call_time(struct hr_call_time *sum, const struct hr_call_time *time);

/* Fills each node's inclusive time, which was zero, from the self times. */
void hr_add_up_callees(const struct hr_call_tree *tree, struct hr_node_time *times);

#endif
