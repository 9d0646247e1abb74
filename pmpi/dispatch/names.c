#include "pmpi/dispatch/names.h"

#include <string.h>

/* No pointers, which every process would have to relocate. */
static const char pmpi_names[HR_MPI_FUNCTION_COUNT][40] = {
#define HR_MPI_FUNCTION(id, key, name, kind) "P" #name "\0",
#include "mpi_functions.def"
#undef HR_MPI_FUNCTION
};

const char *hr_entry_name(int entry) { return pmpi_names[entry / 2] + (entry % 2 == HR_NAMED_MPI); }

int hr_entry_named(const char *name) {
    for (int entry = 0; entry < HR_ENTRY_COUNT; entry++)
        if (strcmp(hr_entry_name(entry), name) == 0)
            return entry;
    return -1;
}
