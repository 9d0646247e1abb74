/* The PUs of each kind of node, and sets of them. */
#ifndef HR_POSTPROC_ANALYSIS_MACHINE_TOPOLOGY_H
#define HR_POSTPROC_ANALYSIS_MACHINE_TOPOLOGY_H

#include "postproc/analysis/run/run.h"

/* Where a PU lies. Levels count from 0 in tree order, and `index` has the profile's numbers. */
enum hr_level { HR_LEVEL_SOCKET, HR_LEVEL_NUMA, HR_LEVEL_CORE, HR_LEVEL_PU, HR_LEVEL_COUNT };

struct hr_topology_pu {
    int32_t index[HR_LEVEL_COUNT];
    int32_t core; /* Counted from 0 without gaps, for arrays. */
};

struct hr_topology {
    const struct hr_machine *machine;
    struct hr_topology_pu *pus; /* By socket, NUMA domain, core and OS index. */
    int counts[HR_LEVEL_COUNT]; /* 0 where the profile lists no PUs. */
    GHashTable *by_os_index;
    GHashTable *sets;
};

/* What a list such as "0-3,8" covers of one topology. */
struct hr_pu_set {
    int counts[HR_LEVEL_COUNT];
    bool *has; /* Parallel to the topology's `pus`. */
};

/* NULL for an unknown id. Computed on first use and freed with the run. */
const struct hr_topology *hr_topology_of(const struct hr_run_model *run, uint64_t machine);

/* NULL if the topology has no such PU. */
const struct hr_topology_pu *hr_topology_pu(const struct hr_topology *topology, int32_t os_index);

/* Whether a list such as "0-3,8" has this OS index. */
bool hr_pu_list_holds(const char *list, long number);

/* The topology owns the result. Text that is no list gives the empty set. */
const struct hr_pu_set *hr_pu_set(const struct hr_topology *topology, const char *list);

#endif
