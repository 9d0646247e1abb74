/* The call tree summed by function. docs/calls.md has the definitions. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_INCLUSIVE_H
#define HR_POSTPROC_ANALYSIS_PATHS_INCLUSIVE_H

#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/paths/call_tree.h"

struct hr_callee_time {
    struct hr_node_time time; /* Recursion counts once. */
    /* The nearest user code on the path where it has most useful time: itself if it is user code,
     * and NULL if there is none. */
    const struct hr_routine *user;
    size_t paths; /* Those that have time. */
};

/* These are computed on first use and freed with the run. */

/* For each of the tree's callees. */
const struct hr_callee_time *hr_callee_times_of(const struct hr_run_model *run);

/* As hr_functions_of, with the names that paths give: nameless code in a library goes by the
 * function through which it was entered, and MPI's bindings and our wrappers by the MPI function.
 * Functions whose time is all in callees have rows too, unless they are MPI's inner ones. A row's
 * `id` is that of its callee. Its sums by library and category are not to be used, as they follow
 * those names. */
const struct hr_functions *hr_named_functions_of(const struct hr_run_model *run);

/* Of a row of that table: its share of the sampled CPU time with callees, or NaN without paths. */
double hr_inclusive_coverage(const struct hr_run_model *run, const struct hr_function_time *row);

#endif
