/* Finds this process's descendants in /proc. */
#ifndef HR_DESCENDANTS_H
#define HR_DESCENDANTS_H

#include "runtime/base/base.h"

/* Their CPU time, with that of the children that they have waited for. It leaves out our helpers
 * and the daemons that an MPI library starts. Sets the flag if it has counted one whose parent has
 * ended. Uses no malloc. */
int64_t hr_descendants_cpu_ns(bool *has_orphans);

#endif
