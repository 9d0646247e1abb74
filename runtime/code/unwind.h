/* Steps from a frame to its caller by the module's .eh_frame. Packaged unwinders take the loader's
 * lock or follow a bad frame into unmapped memory; this takes no lock and gives up in good time, so
 * all of it is safe in a signal handler. */
#ifndef HR_UNWIND_H
#define HR_UNWIND_H

#include "runtime/base/arch/arch.h"
#include "runtime/base/base.h"

/* How to leave the frame at one address. Offsets are from the caller's stack pointer. */
struct hr_frame_rule {
    int32_t base_offset;   /* From the base register to the caller's stack pointer. */
    int16_t return_offset; /* 0 where there is no rule. */
    int16_t fp_offset;     /* 0 where the frame pointer is unchanged. */
    bool base_is_fp;
};

HR_EXPORT struct hr_frame_rule hr_frame_rule_at(uintptr_t address);

/* Where the function that holds an address starts, or 0. */
uintptr_t hr_function_start(uintptr_t address);

HR_INLINE uintptr_t hr_caller_sp(const struct hr_frame *frame, struct hr_frame_rule rule) {
    return (rule.base_is_fp ? frame->fp : frame->sp) + (uintptr_t)(intptr_t)rule.base_offset;
}

/* Other frames' slots are not ours to read, as the sanitizers see it. */
static inline __attribute__((no_sanitize("address", "thread"))) void
hr_frame_step(struct hr_frame *frame, struct hr_frame_rule rule) {
    frame->sp = hr_caller_sp(frame, rule);
    frame->pc = *(const uintptr_t *)((const char *)frame->sp + rule.return_offset) - 1;
    if (rule.fp_offset)
        frame->fp = *(const uintptr_t *)((const char *)frame->sp + rule.fp_offset);
}

/* The nearest call in user code above a frame in a library, or 0. Reads only the given stack. */
uintptr_t hr_user_caller(struct hr_frame frame, uintptr_t stack_low, uintptr_t stack_high);

/* Whether `function` is among a frame's callers, as far as the given stack shows. */
bool hr_is_called_from(uintptr_t function, struct hr_frame frame, uintptr_t stack_low,
                       uintptr_t stack_high);

#endif
