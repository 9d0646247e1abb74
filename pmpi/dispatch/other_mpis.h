/* A process may hold a second MPI, or a serial stand-in for one such as MUMPS's libmpiseq, as a
 * Python that imports both mpi4py and Ipopt does. The loader keeps them apart, but binds the users
 * of all to our forwarders, which can lead to only one. So the others are bound to their own again.
 *
 * The caller of each function is as for hr_each_module. */
#ifndef HR_PMPI_OTHER_MPIS_H
#define HR_PMPI_OTHER_MPIS_H

#include "runtime/api.h"

/* Names the MPI that the forwarders lead to. */
void hr_note_served_mpi(const void *landmark);

/* Where `caller`'s reference to `name` belongs if that is not with the served MPI, or NULL. */
void *hr_function_of_other_mpi(const char *name, const void *caller);

/* And where it leads otherwise: as hr_symbol_for_caller, but past an MPI that came second. */
void *hr_function_of_served_mpi(const char *name, const void *caller);

/* Rebinds such references. It is cheap unless a library has been loaded since the last call. */
void hr_keep_mpis_apart(void);

/* A sanitizer calls dlsym before it is ready itself. */
#define HR_BEFORE_SANITIZERS __attribute__((no_sanitize("address", "thread", "undefined")))

/* Does that if the process has called an MPI outside the global scope, so that another may have
 * joined it. Any caller will do. */
void hr_before_entering_library(void);

#endif
