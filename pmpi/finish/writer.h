/* A plugin's writer.so, which keeps HDF5 out of a process until its profile is due. */
#ifndef HR_PMPI_WRITER_H
#define HR_PMPI_WRITER_H

#include "runtime/format/profile.h"

#include <limits.h>
#include <mpi.h>

enum hr_write_result {
    HR_WRITTEN,
    HR_WRITE_FAILED,
    HR_NOT_TRIED, /* It is no fault: the parallel write would not be safe here. */
};

/* HR_WRITER_STAMP, of the source and the MPI. A site may install another Headroom while a job runs.
 */
__attribute__((visibility("default"))) extern const uint64_t hr_writer_stamp;

/* Writes one profile from all ranks of `comm`, a private communicator whose errors return. Each
 * passes its own tables of HR_SCOPE_RANK; the other tables and `wanted` count on rank 0 alone.
 * Every rank gets the same result, name and message. A failure leaves no file. Meanwhile the caller
 * must make MPI_File_write_at and MPI_File_write_at_all claim success whatever happens. */
__attribute__((visibility("default"))) enum hr_write_result
hr_write_in_parallel(MPI_Comm comm, const struct hr_profile *mine, const char *wanted,
                     char written[PATH_MAX], struct hr_error *error);

#endif
