/* Follows each rank's raw frames from the outermost in, and grows the tree's nodes from them.
 * Private to the call tree. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_DESCENT_H
#define HR_POSTPROC_ANALYSIS_PATHS_DESCENT_H

#include "postproc/analysis/paths/call_tree.h"

struct hr_descent {
    struct hr_callees *callees;
    GArray *nodes;       /* struct hr_call_node */
    GHashTable *edges;   /* From a parent and a callee to the child. */
    GHashTable *cursors; /* Each distinct state of the descent, kept once. */
    GPtrArray *cursor_list;
    struct hr_groups *forks; /* By node and call site. */
    struct hr_groups *steps; /* Where a frame leads from a cursor, as ranks mostly take the same. */
    hr_packed *cursor_of_context; /* For each row of /contexts, an index into that list. */
    hr_packed *mpi_times;         /* struct hr_mpi_path_time */
    bool finished;                /* From then on, no node is added. */
};

/* Follows all contexts. */
struct hr_descent *hr_descend(const struct hr_run_model *run, struct hr_callees *callees);
void hr_descent_free(struct hr_descent *descent);

/* These add the nodes that they need. `rank` is an index into the run's. */
struct hr_path_place hr_end_in_state(struct hr_descent *descent, size_t rank, int32_t context,
                                     enum hr_state state);
uint32_t hr_end_in_mpi(struct hr_descent *descent, size_t rank, int32_t context,
                       const char *function);
/* For a call of which only the site is known. */
uint32_t hr_end_at_site(struct hr_descent *descent, const struct hr_call_site *site,
                        const char *function);

#endif
