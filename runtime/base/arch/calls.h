/* Recognises a return address by the instruction before it. Safe in a signal handler. */
#ifndef HR_ARCH_CALLS_H
#define HR_ARCH_CALLS_H

#include "runtime/base/base.h"

struct hr_call_instruction {
    bool exists;
    uintptr_t target; /* Beyond any PLT stub; 0 if a register gave it. */
};

/* The address may be anything, but no other thread may unmap it meanwhile. */
struct hr_call_instruction hr_call_before(uintptr_t return_address);

/* Rules out small numbers and nearly all floating-point ones. */
HR_INLINE bool hr_may_be_code(uintptr_t word) { return word >> 16 && !(word >> 56); }

#endif
