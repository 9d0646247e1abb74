/* Recognises a return address, which may be garbage. The caller holds the modules (modules.h).
 * Safe in a signal handler, and keeps errno. */
#ifndef HR_CALL_SITES_H
#define HR_CALL_SITES_H

#include "runtime/base/arch/calls.h"

struct hr_call_instruction hr_call_before(uintptr_t return_address);

/* Whether a call of `callee` may end up in `function` with no frame between them: by a tail call,
 * or in the cold part that the compiler split off. */
bool hr_hands_over_to(uintptr_t callee, uintptr_t function);

#endif
