/* Asks the helper headroom-topology about the node. In the program's process, hwloc
 * would print warnings, load its plugins' libraries and, in some builds, set variables. */
#ifndef HR_TOPOLOGY_H
#define HR_TOPOLOGY_H

#include "runtime/base/base.h"
#include "runtime/format/profile.h"

/* Fills /nodes, /machines and /pus of an empty profile, or /notes with why hwloc cannot. */
bool hr_describe_node(struct hr_profile *profile, int rank, const char *host,
                      struct hr_error *error);

#endif
