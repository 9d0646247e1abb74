/* How to leave the frame at an address, in one word. Nearly all frames are that simple, and the
 * rules are cached, so that a step costs a few loads. Safe in a signal handler. */
#ifndef HR_FRAME_RULES_H
#define HR_FRAME_RULES_H

#include "runtime/base/arch/arch.h"
#include "runtime/base/base.h"

enum hr_rule_kind {
    HR_RULE_NONE,
    HR_RULE_SIMPLE,    /* The return address is just below the caller's stack pointer. */
    HR_RULE_INTRICATE, /* It takes the whole row of eh_frame.h. */
    HR_RULE_OUTERMOST,
};

struct hr_frame_rule {
    int32_t base_offset; /* From the base register to the caller's stack pointer. */
    uint8_t kind, base;
    /* In words below the caller's stack pointer; 0 for a register that is unchanged. */
    uint8_t fp_depth, bp_depth;
};

HR_EXPORT struct hr_frame_rule hr_frame_rule_at(uintptr_t address);

/* For code that is unloaded, before other code takes its place. */
void hr_forget_frame_rules(uintptr_t start, uintptr_t end);

/* What follows checks nothing, and is for frames that are known to be sound. */

HR_INLINE bool hr_can_step_by(struct hr_frame_rule rule) {
    return rule.kind == HR_RULE_SIMPLE && (rule.base == HR_DWARF_SP || rule.base == HR_DWARF_FP);
}

HR_INLINE uintptr_t hr_caller_sp(const struct hr_frame *frame, struct hr_frame_rule rule) {
    return (rule.base == HR_DWARF_FP ? frame->fp : frame->sp) +
           (uintptr_t)(intptr_t)rule.base_offset;
}

/* Other frames' slots are not ours to read, as the sanitizers see it. */
static inline __attribute__((no_sanitize("address", "thread"))) void
hr_frame_step(struct hr_frame *frame, struct hr_frame_rule rule) {
    frame->sp = hr_caller_sp(frame, rule);
    frame->pc = *((const uintptr_t *)frame->sp - 1) - 1;
    if (rule.fp_depth)
        frame->fp = *((const uintptr_t *)frame->sp - rule.fp_depth);
}

#endif
