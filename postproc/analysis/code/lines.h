/* Sampled time by source line, and the time in libraries by the user code that called them. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_LINES_H
#define HR_POSTPROC_ANALYSIS_CODE_LINES_H

#include "postproc/analysis/code/functions.h"

struct hr_line_time {
    const struct hr_routine *routine; /* That holds the line; NULL for a caller that is unknown. */
    const char *file;                 /* "" if unknown. */
    int line;                         /* 0 if unknown. */
    const struct hr_routine *callee;  /* The library function; NULL for the line's own time. */
    int64_t samples;
    double cpu_s;
};

/* Both give an array of struct hr_line_time by falling time, which points into the catalogue. */

/* Samples whose line is unknown are left out. */
GArray *hr_hot_lines(const struct hr_functions *functions);

/* Useful time outside user code, by library function and nearest calling line in user code. */
GArray *hr_library_callers(const struct hr_run_model *run);

#endif
