/* Finds a frame's caller where the unwind tables do not, as in the assembler kernels of a BLAS, in
 * generated code, or for a blocked thread, whose frame pointer is unknown. It searches the stack
 * for the return address. Old ones lie about there too, so it gives up where it is in doubt. */
#ifndef HR_SEARCH_H
#define HR_SEARCH_H

#include "runtime/code/walk.h"

/* In words of stack, for a whole walk. */
enum { HR_SEARCH_EFFORT = 16384 };

/* Like hr_walk_step. */
bool hr_search_for_caller(struct hr_walk *walk);

#endif
