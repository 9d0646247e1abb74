/* The MPI entry points of libheadroom.so, and how they reach the plugin mpi.so.
 *
 * Fortran bindings call PMPI_ names, so both names of each function are ours. They are forwarders
 * that know nothing of MPI's types. Only when the program's MPI is the one we were built for do
 * they lead to the wrappers, which are in the plugin because they are linked with that MPI. */
#ifndef HR_PMPI_ENTRIES_H
#define HR_PMPI_ENTRIES_H

#include "runtime/api.h"

enum hr_mpi_function_id {
#define HR_MPI_FUNCTION(id, name, kind, family) HR_##name = id,
#include "mpi_functions.def"
#undef HR_MPI_FUNCTION
    HR_MPI_FUNCTION_COUNT
};

enum { HR_NAMED_MPI, HR_NAMED_PMPI, HR_ENTRY_COUNT = 2 * HR_MPI_FUNCTION_COUNT };
#define HR_ENTRY(prefix, name) (2 * HR_##name + HR_NAMED_##prefix)

/* The plugin's one export. `real` holds the function behind each entry; from now on the plugin sets
 * `slots`, where the forwarders go. */
HR_EXPORT void hr_mpi_attach(void *const real[HR_ENTRY_COUNT], void *slots[HR_ENTRY_COUNT]);

#endif
