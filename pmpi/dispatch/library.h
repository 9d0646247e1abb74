/* Tells which MPI a loaded library is. Sonames cannot: one ABI goes by several. */
#ifndef HR_PMPI_LIBRARY_H
#define HR_PMPI_LIBRARY_H

#include "pmpi/entries.h"

/* The ABI of an MPI that we do not know. Only a plugin built for its soname may serve it. */
#define HR_OTHER_ABI "other"

struct hr_mpi_library {
    void *handle;
    const void *landmark; /* Its HR_MPI_LANDMARK. */
    const char *file;
    char abi[24];                           /* As jobscripts/find/mpi.cmake names it. */
    char version[128];                      /* The start of what it says about itself. */
    void *functions[HR_MPI_FUNCTION_COUNT]; /* By their PMPI_ names; NULL if it lacks one. */
};

/* The landmark of the MPI library in which `address` lies, or NULL. Leaves dlerror alone. The
 * caller is as for hr_each_module. */
const void *hr_mpi_holding(const void *address);

/* Keeps the library loaded. Calls only what needs no MPI_Init and takes no handle. */
bool hr_identify_mpi(const void *landmark, struct hr_mpi_library *library);

/* Whether a library that needs `soname` would get this one, and bring no other. */
bool hr_mpi_answers_to(const struct hr_mpi_library *library, const char *soname);

#endif
