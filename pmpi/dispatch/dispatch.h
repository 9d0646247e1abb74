/* Decides, at the first MPI call, where the forwarders go. */
#ifndef HR_PMPI_DISPATCH_H
#define HR_PMPI_DISPATCH_H

#include "pmpi/entries.h"

/* The forwarder that measures a call of `function` and then goes to the library in which `target`
 * lies, or NULL if there is none. The caller is as for hr_each_module. */
void *hr_forwarder_to(int function, const void *target);

/* For a function that stays unmeasured. If it is the one that starts its MPI, and no other MPI has
 * been called, says once why there may be no profile. */
void hr_warn_if_it_starts_mpi(int function, const void *target, const char *cause);

#endif
