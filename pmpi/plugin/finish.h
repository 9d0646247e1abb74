/* From every rank's last snapshot to one file. */
#ifndef HR_PMPI_FINISH_H
#define HR_PMPI_FINISH_H

#include "runtime/events.h"

#include <mpi.h>

/* Collective. Returns the same on all ranks; if false, the spool is the way to a profile. */
bool hr_write_profile(MPI_Comm world, const struct hr_profile *snapshot,
                      const struct hr_naming *naming);

#endif
