/* The failed runs of a scaling study, by layout. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_FAILED_POINTS_H
#define HR_POSTPROC_ANALYSIS_SETS_FAILED_POINTS_H

#include "postproc/analysis/sets/study.h"

/* The strings are interned. */
struct hr_failed_point {
    const char *layout; /* NULL for the runs whose layout is unknown. */
    int threads;        /* In all; 0 if unknown. */
    size_t failed, succeeded;
    const char *reason; /* Of the first run that failed. */
};

/* Returns struct hr_failed_point by threads, and counts the `failures` of the study's points. The
 * caller frees the array. */
GArray *hr_list_failed_points(struct hr_study *study, const GPtrArray *failed_runs);

/* The smallest count beyond the last point, at which every run failed; NULL if there is none. */
const struct hr_failed_point *hr_failure_beyond(const struct hr_study *study);

#endif
