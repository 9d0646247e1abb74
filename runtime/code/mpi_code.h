/* Tells where an MPI library's functions are, to check that all calls to them came through us. */
#ifndef HR_MPI_CODE_H
#define HR_MPI_CODE_H

#include "runtime/code/modules.h"

enum hr_mpi_function_kind { HR_NO_MPI_FUNCTION, HR_LOCAL_MPI_FUNCTION, HR_WRAPPED_MPI_FUNCTION };

/* These two are for a refresh of the modules, under its locks. */
void hr_note_if_mpi_code(const struct dl_phdr_info *info, const struct hr_loaded_module *module);
void hr_search_for_static_mpi(void);

/* The rest is safe in a signal handler. */

/* Whether a module that exports MPI's functions has been listed. */
bool hr_mpi_is_loaded(void);
enum hr_mpi_function_kind hr_mpi_function_at(uintptr_t address);

/* Whether the search has found one that keeps them to itself. */
bool hr_has_static_mpi(void);

/* For an address on the calling thread's stack: it is in an MPI that dlmopen has loaded. */
bool hr_is_unlisted_mpi(uintptr_t address);

#endif
