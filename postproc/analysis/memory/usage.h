/* Memory over time, by rank and by node, and against its limit. Unknown is NaN. Whoever uses it
 * must have read HR_READ_MEMORY. */
#ifndef HR_POSTPROC_ANALYSIS_MEMORY_USAGE_H
#define HR_POSTPROC_ANALYSIS_MEMORY_USAGE_H

#include "postproc/analysis/memory/growth.h"
#include "postproc/analysis/run/run.h"

enum { HR_MEMORY_STEPS = 48 };

struct hr_rank_memory {
    const struct hr_run_model *run;
    const struct hr_run_rank *rank;
    const struct hr_memory *row; /* NULL if it has none. */
    size_t bin_count;
    double end_s; /* Of its last bin, or 0. */
    double peak_bytes;
    struct hr_growth growth;
    struct hr_memory_pool *pool; /* NULL without a limit. */
};

/* The ranks of a node that are under one limit. Pages of files do not count, as the kernel drops
 * those first. */
struct hr_memory_pool {
    size_t node;
    enum hr_limit_kind kind;
    double limit_bytes;
    double peak_bytes, lately_bytes; /* With `others_bytes`. */
    /* What other processes held at the end; for a ulimit, what was mapped but not resident. */
    double others_bytes;
    double growth_bytes_per_s; /* The ranks' steady growth, if that can reach the limit. */
    double until_limit_s;      /* From the end of the run; NaN without such growth. */
};

struct hr_node_memory {
    size_t ranks;
    double resident_bytes[HR_MEMORY_STEPS]; /* The sum of the ranks' peaks in each step. */
    double peak_bytes, growth_bytes_per_s;
    double limit_bytes; /* The sum of its pools', up to the node's memory. */
    const struct hr_memory_pool *fullest, *soonest; /* NULL if there is none. */
};

struct hr_memory_usage {
    const char *missing;          /* Why there is nothing but the ranks' peaks, or NULL. */
    double step_s;                /* The length of each step of a curve. */
    struct hr_rank_memory *ranks; /* Parallel to the run's ranks. */
    struct hr_node_memory *nodes; /* Parallel to its hosts. */
    GPtrArray *pools;
    /* The worst of each. Only `largest` is never NULL. */
    const struct hr_rank_memory *largest, *fastest;
    const struct hr_memory_pool *fullest, *soonest;
};

/* Computed on first use and freed with the run. */
const struct hr_memory_usage *hr_memory_usage_of(const struct hr_run_model *run);

/* Its `bin_count` rows of /memory_bins, which the caller frees. */
struct hr_memory_bin *hr_bins_of(const struct hr_rank_memory *rank);

/* Raises each step of a curve to the rank's largest resident set in it. */
void hr_raise_to_rank(const struct hr_memory_usage *usage, const struct hr_rank_memory *rank,
                      double curve[HR_MEMORY_STEPS]);

/* NaN for NULL. */
double hr_pool_fullness(const struct hr_memory_pool *pool);

/* "the cgroup's limit of 2 GiB", with " on node7" if the run has several. The caller frees it. */
char *hr_name_limit(const struct hr_run_model *run, const struct hr_memory_pool *pool);

#endif
