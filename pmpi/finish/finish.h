/* From every rank's last snapshot to one file. */
#ifndef HR_PMPI_FINISH_H
#define HR_PMPI_FINISH_H

#include "runtime/api.h"

#include <mpi.h>

/* Names the writer, as for hr_load_plugin. With NULL, the profile is made from the spool. */
void hr_use_writer(const char *file);
bool hr_may_write_together(void);

/* For a rank in MPI_Finalize that has saved its last snapshot. If the roll call allows, all ranks
 * write the profile together. If not, or if that fails, one of them makes it from the spool.
 * `is_inside_mpi` says that a handler or callback made the call. May change the forwarders'
 * `slots`. */
void hr_finish_profile(const struct hr_profile *snapshot, bool is_inside_mpi, void **slots);

/* For a rank that ends in any other way: see struct hr_mpi_exit. */
void hr_leave_job_at_exit(bool is_whole);

#endif
