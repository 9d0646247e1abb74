/* Brings a thread back to HR_USEFUL when an exception, a cancellation or a longjmp takes it out of
 * a wrapper. The record keeps only the address of the wrapper's frame, which is never followed. */
#ifndef HR_ESCAPES_H
#define HR_ESCAPES_H

#include "runtime/threads/record.h"

/* An unwinder calls a function's personality routine as it passes that function's frame. This
 * costs nothing until then, and needs no unwinder of our own. Ours never look at the context. */
typedef int hr_personality(int version, int actions);

/* Gives the function in which it is written a personality routine, which HR_PERSONALITY has named
 * in the same file. 0x9b says that the unwind table has the relative address of a pointer. */
#define HR_PERSONALITY(routine)                                                                    \
    static hr_personality *const routine##_pointer __attribute__((used)) = routine
#define HR_WHEN_UNWOUND(routine) __asm__ volatile(".cfi_personality 0x9b, " #routine "_pointer")

/* From the Itanium C++ ABI: the phase in which frames are really left, and "go on". */
enum { HR_CLEANUP_PHASE = 2, HR_CONTINUE_UNWINDING = 8 };

/* For wrappers that use hr_enter. */
hr_personality hr_wait_unwound;

/* For MPI's wrappers. One that only passes a call on counts itself in nested_calls meanwhile. */
HR_EXPORT hr_personality hr_mpi_call_unwound;

/* Whether a jump of this thread to the stack pointer `target` leaves the frame at `frame`. */
bool hr_jump_leaves(uintptr_t target, uintptr_t frame);

/* Whether it leaves it for good. A fibre that jumps to another stack only yields. */
bool hr_jump_discards(uintptr_t target, uintptr_t frame);

/* The target of a thread that ends, which leaves every frame on every stack. */
#define HR_THREAD_EXIT UINTPTR_MAX

/* The calling thread is about to go on at that stack pointer. Safe in a signal handler. */
void hr_recover_from_jump(uintptr_t target);

#endif
