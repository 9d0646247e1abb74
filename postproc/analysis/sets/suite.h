/* Sorts the runs of each side of a comparison into benchmarks and their repeats. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_SUITE_H
#define HR_POSTPROC_ANALYSIS_SETS_SUITE_H

#include "postproc/analysis/sets/digest.h"

struct hr_benchmark {
    const char *name; /* Interned. */
    size_t side_count;
    GPtrArray **repeats;  /* For each side, the digests of the runs that succeeded, */
    GPtrArray **failures; /* and of the others. */
};

/* `sides` holds an array of digests for each side. Returns struct hr_benchmark by name, which point
 * to those digests. The caller frees the array. */
GPtrArray *hr_sort_into_benchmarks(const GPtrArray *sides);

/* "success", "missing", or the status of a failure if any repeat failed. */
const char *hr_benchmark_status(const struct hr_benchmark *benchmark, size_t side);

#endif
