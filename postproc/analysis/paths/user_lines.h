/* The line of user code on whose behalf a library's OpenMP regions run most. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_USER_LINES_H
#define HR_POSTPROC_ANALYSIS_PATHS_USER_LINES_H

#include "postproc/analysis/code/catalogue.h"
#include "postproc/analysis/run/place.h"

struct hr_user_line {
    struct hr_source_place place;    /* Its `function` is NULL if no path tells. */
    const struct hr_routine *callee; /* What that line calls. */
};

/* For the time in the OpenMP regions of a library that is no user code. */
struct hr_user_line hr_line_behind_regions(const struct hr_run_model *run,
                                           const struct hr_library *library);

#endif
