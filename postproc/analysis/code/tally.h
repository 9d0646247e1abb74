/* One pass over the samples, rank by rank and thread by thread. Private to the function table. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_TALLY_H
#define HR_POSTPROC_ANALYSIS_CODE_TALLY_H

#include "postproc/analysis/code/functions.h"

struct hr_moments {
    double sum, squares;
};

struct hr_routine_tally {
    struct hr_function_time time;    /* Its sums, maxima and excesses are filled in. */
    struct hr_moments shares, times; /* Over the counted threads that have samples. */
    double instructions, cycles;
    double flops, flops_s; /* Flops, and the seconds over which they were counted. */
};

struct hr_tally {
    struct hr_routine_tally *routines; /* Parallel to the names. */
    struct hr_location_time *locations;
    size_t sampled_threads; /* Counted threads with samples. */
    double cpu_s, profiled_s, category_s[HR_CATEGORY_COUNT];
};

/* The caller frees its two arrays. */
struct hr_tally hr_tally_samples(const struct hr_run_model *run, const struct hr_row_name *names,
                                 size_t count);

#endif
