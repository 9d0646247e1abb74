/* The plugin topology.so, which asks the helper headroom-topology. In the program's process, hwloc
 * would print warnings, load its plugins' libraries and, in some builds, set variables. */
#ifndef HR_TOPOLOGY_H
#define HR_TOPOLOGY_H

#include "runtime/core/base.h"
#include "runtime/profile/profile.h"

/* Fills /nodes, /machines and /pus of an empty profile, or /notes with why hwloc cannot. */
HR_EXPORT bool hr_describe_node(struct hr_profile *profile, int rank, const char *host,
                                struct hr_error *error);

#endif
