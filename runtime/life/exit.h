/* Saves the profile of a process that ends, or replaces its program, other than by MPI_Finalize. */
#ifndef HR_EXIT_H
#define HR_EXIT_H

#include "runtime/core/base.h"

/* Called at load, so that our exit handler runs after the program's handlers and destructors, which
 * may still finalise MPI or run a parallel region. */
void hr_exit_watch(void);

HR_EXPORT void hr_mpi_aborting(int code);

/* Around an exec that is likely to succeed. Both are safe in a signal handler. */
void hr_exec_begins(void);
void hr_exec_failed(void);

#endif
