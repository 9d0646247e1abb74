/* See own_handle.c. */
#include "runtime/api.h"

    .globl hr_handle_stubs
    .hidden hr_handle_stubs
    .balign 32
hr_handle_stubs:
#define STUB(symbol, stub) \
    .org hr_handle_stubs + 32*stub, 0; \
    HR_FORWARDER symbol, hr_handle_slots, stub; \
    .hidden symbol
#define STUBS(name, entry) \
    STUB(hr_stub_of_##name, (2*entry)); STUB(hr_second_stub_of_##name, (2*entry+1))
#define HR_MPI_FUNCTION(id, key, name, kind) STUBS(name, (2*id)); STUBS(P##name, (2*id+1))
#include "mpi_functions.def"

HR_SLOT_FILLER hr_fill_handle_slot

HR_SWITCH dlsym, hr_choose_dlsym
