#include "runtime/api.h"

#define HR_MPI_FUNCTION(id, key, name, kind) \
    HR_FORWARDER name, hr_mpi_slots, (2*id); \
    HR_FORWARDER P##name, hr_mpi_slots, (2*id+1)
#include "mpi_functions.def"

HR_SLOT_FILLER hr_mpi_fill_slot
