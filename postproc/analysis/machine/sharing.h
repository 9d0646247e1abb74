/* What a thread has of a node's caches and memory, when others run beside it. */
#ifndef HR_POSTPROC_ANALYSIS_MACHINE_SHARING_H
#define HR_POSTPROC_ANALYSIS_MACHINE_SHARING_H

#include "postproc/analysis/machine/rates.h"

/* What the job's threads ran on, on the node that they used most. 0 where that is unknown. */
struct hr_node_use {
    int cores, l3_caches, numa_domains;
};

/* Needs HR_READ_PLACEMENT. */
struct hr_node_use hr_node_use_of(const struct hr_run_model *run,
                                  const struct hr_machine_rates *rates);

struct hr_thread_share {
    double capacity_bytes[HR_IN_MEMORY]; /* Of one cache. NaN if the profile does not say. */
    double sharers[HR_IN_MEMORY];        /* Threads on that cache. */
    double bytes_per_s[HR_DATA_LEVEL_COUNT];
    bool memory_is_saturated; /* The node's bandwidth limits it, more than the core's does. */
};

/* For each of `threads` that do the same on one node. */
struct hr_thread_share hr_share_of_node(const struct hr_topology *topology,
                                        const struct hr_machine_rates *rates,
                                        struct hr_node_use use, int threads);

#endif
