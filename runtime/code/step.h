/* One step of a walk by the unwind tables alone. Private to walk.c and search.c. */
#ifndef HR_STEP_H
#define HR_STEP_H

#include "runtime/code/walk.h"

enum hr_step {
    HR_STEPPED,
    HR_AT_OUTERMOST,
    HR_LACKS_RULE, /* Or a register that the rule needs. */
    HR_MISLED,     /* The rule leads to no caller, so it or the stack is wrong. */
};

/* The walk changes only with HR_STEPPED. */
enum hr_step hr_step_by_tables(struct hr_walk *walk);

/* Moves to the caller whose return address is `word`, just below `caller_sp`. Only the registers
 * that the frame's rule saves are known there. */
void hr_step_to(struct hr_walk *walk, uintptr_t word, uintptr_t caller_sp);

#endif
