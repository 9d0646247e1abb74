/* The speedup of the whole job if a function cost nothing, allowing for the ranks and threads that
 * wait anyway. docs/calls.md has the model. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_WORTH_H
#define HR_POSTPROC_ANALYSIS_PATHS_WORTH_H

#include "postproc/analysis/paths/call_tree.h"
#include "postproc/analysis/run/free_cores.h"

/* On a busy node, it is that on free cores. */
#define HR_READ_FOR_WORTH (HR_READ_PATHS | HR_READ_FREE_CORES)

/* Beyond this, too little of the run is left to divide by. */
#define HR_MAX_WORTH 20.0

/* All three are NaN if it is unknown, or if the function only waits. */
struct hr_worth {
    double speedup;   /* NaN unless it is likely to be right within 5%. */
    double low, high; /* `high` is infinite beyond HR_MAX_WORTH. */
};

/* Why no worth of this run is known, or NULL. */
const char *hr_why_no_worth(const struct hr_run_model *run);

/* All are computed on first use. A node's worth is that of its function on that one path. */
struct hr_worth hr_worth_of_callee(const struct hr_run_model *run, uint32_t callee);
struct hr_worth hr_worth_of_node(const struct hr_run_model *run, uint32_t node);

/* "1.33×", "1.2–1.9×" or "over 20×"; NULL if it is unknown. The caller frees it. */
char *hr_worth_text(struct hr_worth worth);

#endif
