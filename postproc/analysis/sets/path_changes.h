/* The call paths of a comparison. They say where a change lies, and never fail the gate. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_PATH_CHANGES_H
#define HR_POSTPROC_ANALYSIS_SETS_PATH_CHANGES_H

#include "postproc/analysis/sets/comparison.h"
#include "postproc/analysis/sets/paths.h"

/* Of one benchmark, on the first side and on another. */
struct hr_path_changes {
    const struct hr_benchmark *benchmark;
    size_t side;
    GArray *paths; /* struct hr_shared_path; empty unless both sides have some. */
    struct hr_difference *differences; /* One for each of those. */
};

/* struct hr_path_changes, for each benchmark and side that was compared. The caller frees it. */
GPtrArray *hr_compare_paths(const struct hr_comparison *comparison);

#endif
