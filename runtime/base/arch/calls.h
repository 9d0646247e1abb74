/* Decodes calls and jumps. Safe in a signal handler. */
#ifndef HR_ARCH_CALLS_H
#define HR_ARCH_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hr_call_instruction {
    bool exists;
    uintptr_t target; /* Beyond any PLT stub; 0 if a register gave it. */
};

/* False if the bytes are not there. */
typedef bool (*hr_code_reader)(uintptr_t address, void *into, size_t size);

struct hr_call_instruction hr_decode_call_before(uintptr_t return_address, hr_code_reader read);

/* Whether some of the bytes at `start` read as a jump to `target`, or to a PLT stub for it. */
bool hr_decode_jump_to(uintptr_t target, uintptr_t start, size_t size, hr_code_reader read);

/* Rules out small numbers and nearly all floating-point ones. */
static inline bool hr_may_be_code(uintptr_t word) { return word >> 16 && !(word >> 56); }

#endif
