/* See own_handle.c. */
#include "runtime/api.h"

    .globl hr_handle_stubs
    .hidden hr_handle_stubs
    .balign 32
hr_handle_stubs:
#define STUB(name, entry) \
    .org hr_handle_stubs + 32*entry, 0; \
    HR_FORWARDER hr_stub_of_##name, hr_handle_slots, entry; \
    .hidden hr_stub_of_##name
#define HR_MPI_FUNCTION(id, key, name, kind) STUB(name, (2*id)); STUB(P##name, (2*id+1))
#include "mpi_functions.def"

HR_SLOT_FILLER hr_fill_handle_slot

HR_SWITCH dlsym, hr_choose_dlsym
