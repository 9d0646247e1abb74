/* Finds the MPI library of a program or a launcher, without starting a job. */
#ifndef HR_LAUNCH_MPI_LIBRARY_H
#define HR_LAUNCH_MPI_LIBRARY_H

#include "runtime/format/error.h"

#include <glib.h>

/* Names for dlopen, likeliest first, which the caller frees. `path` is a program, a library or an
 * mpirun. If there is none, the result is NULL and the error continues a sentence about `path`. */
GStrv hr_mpi_libraries_of(const char *path, struct hr_error *error);

#endif
