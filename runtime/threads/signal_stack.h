/* Gives each thread an alternate signal stack, so that a sample takes none of the program's stack,
 * which may be a fibre's and nearly full. The program sees no alternate stack, and may install its
 * own. Ours then stands back until the program disables that. */
#ifndef HR_SIGNAL_STACK_H
#define HR_SIGNAL_STACK_H

#include "runtime/base/base.h"

struct hr_slot;

/* For the calling thread, whose slot this is. Installing again does nothing. */
void hr_signal_stack_install(struct hr_slot *slot);
void hr_signal_stack_remove(void);

/* The program has a handler with SA_ONSTACK, which runs on our stack in a thread that has none of
 * its own. This thread and later ones get one as large as their ordinary stack. */
void hr_signal_stack_enlarge(void);

/* Whether an address is on the calling thread's alternate stack, ours or the program's. Safe in a
 * signal handler. */
bool hr_is_on_signal_stack(uintptr_t address);

/* For a handler of ours, with all signals blocked: calls `function` on our signal stack, wherever
 * the kernel has put the handler. */
void hr_call_on_signal_stack(void (*function)(void *), void *argument);

#endif
