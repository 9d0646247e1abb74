/* Stacks of our own. The program may call us from a fibre or a signal handler with little room. */
#ifndef HR_OWN_STACK_H
#define HR_OWN_STACK_H

#include "runtime/base/base.h"

/* Enough for any code of ours, and for the C library below it. */
enum { HR_SMALL_STACK_BYTES = 256 << 10 };

/* Calls `function` in this thread, on a stack that is large enough for MPI and HDF5, and takes a
 * few hundred bytes of the caller's. Only if there is no memory for one does it stay on the
 * caller's. Calls may nest. Safe in a signal handler. */
HR_EXPORT void hr_call_on_own_stack(void (*function)(void *), void *argument);

/* The same for a short slow path, which no signal handler or cancellation may cut into. The
 * stack is a small one, which is quick to get. Keeps errno. */
void hr_call_uninterrupted(void (*function)(void *), void *argument);

/* The lowest address of a new stack with a guard below it, or NULL. Keeps errno. */
char *hr_allocate_stack(size_t size);

/* Calls `function` on such a stack. */
void hr_switch_stacks(char *low, size_t size, void (*function)(void *), void *argument);

#endif
