/* Recognises a return address, which may be garbage. Safe in a signal handler, and keeps errno. */
#ifndef HR_CALL_SITES_H
#define HR_CALL_SITES_H

#include "runtime/base/arch/calls.h"

/* The caller holds the modules (modules.h). */
struct hr_call_instruction hr_call_before(uintptr_t return_address);

#endif
