/* Parts of the call tree as lists, for people to read. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_BRANCHES_H
#define HR_POSTPROC_ANALYSIS_PATHS_BRANCHES_H

#include "postproc/analysis/paths/call_tree.h"

struct hr_branch {
    const struct hr_call_node *node; /* One of those that it stands for. */
    int32_t depth;                   /* From 0. */
    struct hr_node_time time;
    double of_top; /* Its weight over that of its ancestor at depth 0. */
};

/* A branch is listed if it is among the `most` heaviest, and has `least_share` of all their weight.
 */
struct hr_pruning {
    size_t most;
    double least_share;
    bool hides_internals; /* Leaves out what a library does for user code, unless it calls back. */
};

/* These take the tree's `times` or one rank's, and give struct hr_branch in preorder, with the
 * heaviest child first. The caller frees the array. `chosen` has a flag for each callee. */

GArray *hr_top_down(const struct hr_call_tree *tree, const struct hr_node_time *times,
                    struct hr_pruning pruning);
/* Each chosen function, and beneath it what it calls on all its paths together. */
GArray *hr_callees_beneath(const struct hr_call_tree *tree, const struct hr_node_time *times,
                           const bool *chosen, struct hr_pruning pruning);
/* Each chosen function, and beneath it its callers, with the part of its time that they lead to. */
GArray *hr_callers_beneath(const struct hr_call_tree *tree, const struct hr_node_time *times,
                           const bool *chosen, struct hr_pruning pruning);

/* The `count` functions in which most useful time ends, of those that several paths reach and that
 * have `least_share` of it. A library's function includes its internals. The caller frees the
 * flags.
 */
bool *hr_top_shared_functions(const struct hr_call_tree *tree, const struct hr_node_time *times,
                              size_t count, double least_share);

/* The nodes, as uint32_t, through which most useful time runs. It ends where that time scatters, or
 * at the library function that the last user code calls. OpenMP bodies are left out. The caller
 * frees it. */
GArray *hr_hot_path(const struct hr_call_tree *tree);

#endif
