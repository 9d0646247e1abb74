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
 * to those digests. The caller frees the array. Sides of one benchmark each are matched if
 * `always_matches`, and otherwise unless they are plainly of different benchmarks. */
GPtrArray *hr_sort_into_benchmarks(const GPtrArray *sides, bool always_matches);

/* A command's arguments without the folders of absolute paths, since each side has its own.
 * Interned. */
const char *hr_arguments_of(const char *command);

/* Without folders such as run1 or 2, which hold repeats and say nothing about what ran. Interned.
 */
const char *hr_benchmark_folder(const char *subfolder);

static inline size_t hr_attempts(const struct hr_benchmark *benchmark, size_t side) {
    return benchmark->repeats[side]->len + benchmark->failures[side]->len;
}

/* Whether the first side has the benchmark and this one does not. */
bool hr_is_missing(const struct hr_benchmark *benchmark, size_t side);

/* "success", "missing", or the status of a failure if any repeat failed. */
const char *hr_benchmark_status(const struct hr_benchmark *benchmark, size_t side);

#endif
