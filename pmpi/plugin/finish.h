/* From every rank's last snapshot to one file. */
#ifndef HR_PMPI_FINISH_H
#define HR_PMPI_FINISH_H

#include "runtime/events.h"

#include <mpi.h>

/* For all ranks at once, when the roll call has said so. If the parallel write cannot be used or
 * fails, rank 0 makes the profile from the spool. */
void hr_write_profile(const struct hr_profile *snapshot);

#endif
