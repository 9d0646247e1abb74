/* Goes up a stack, frame by frame. The registers and the stack may hold anything.
 * Safe in a signal handler, and keeps errno. */
#ifndef HR_WALK_H
#define HR_WALK_H

#include "runtime/code/frame_rules.h"
#include "runtime/code/stack_view.h"

struct hr_walk {
    /* The frame at hand: its instruction, or an address inside the call that it makes. */
    uintptr_t pc;
    struct hr_registers registers;
    struct hr_frame_rule rule;

    bool is_complete;           /* After the last step: that was the outermost frame. */
    struct hr_stack_view stack; /* Knows of no stack of the thread's own until it is told. */
    int leaps_left;             /* To a lower address, which must be another stack. */
    int effort_left;            /* For search.h. */
};

HR_INLINE uintptr_t hr_walk_sp(const struct hr_walk *walk) {
    return walk->registers.values[HR_DWARF_SP];
}

/* Starts at the instruction that a signal interrupted. */
void hr_walk_from_signal(struct hr_walk *walk, const ucontext_t *context);

/* Starts at a frame such as that of hr_caller_frame. Its `fp` is 0 if unknown. */
void hr_walk_from_frame(struct hr_walk *walk, struct hr_frame frame);

/* Moves to the caller. False if there is none, or it cannot be found. */
bool hr_walk_step(struct hr_walk *walk);

/* Goes on until a caller is `function`. False if none is. */
bool hr_walk_to(struct hr_walk *walk, uintptr_t function);

#endif
