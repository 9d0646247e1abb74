/* The plugin topology.so, which keeps hwloc out of processes that do not describe their node. */
#ifndef HR_TOPOLOGY_H
#define HR_TOPOLOGY_H

#include "runtime/core/base.h"
#include "runtime/profile/profile.h"

/* Adds this node to /nodes, /machines and /pus. */
HR_EXPORT bool hr_describe_node(struct hr_profile *profile, int rank, const char *host,
                                struct hr_error *error);

#endif
