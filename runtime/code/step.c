#include "runtime/code/step.h"

#include "runtime/code/call_sites.h"
#include "runtime/code/eh_frame.h"
#include "runtime/code/expression.h"
#include "runtime/code/modules.h"

enum { WORD = sizeof(uintptr_t) };

HR_INLINE void restore(struct hr_walk *walk, size_t number, uintptr_t caller_sp, uintptr_t depth) {
    if (!depth)
        return;
    walk->registers.known &= ~(1U << number);
    if (hr_read_stack(&walk->stack, caller_sp - depth * WORD, &walk->registers.values[number]))
        walk->registers.known |= 1U << number;
}

HR_INLINE void move(struct hr_walk *walk, uintptr_t word, uintptr_t caller_sp, uint32_t kept,
                    struct hr_frame_rule next) {
    walk->registers.known &= kept;
    restore(walk, HR_DWARF_FP, caller_sp, walk->rule.fp_depth);
    restore(walk, HR_DWARF_BP, caller_sp, walk->rule.bp_depth);
    walk->registers.values[HR_DWARF_SP] = caller_sp;
    walk->pc = word - 1;
    walk->rule = next;
}

void hr_step_to(struct hr_walk *walk, uintptr_t word, uintptr_t caller_sp) {
    move(walk, word, caller_sp, 1U << HR_DWARF_SP, hr_frame_rule_at(word - 1));
}

/* For a return address with no rule. makecontext gives a fibre's first function one that is the
 * start of a function, which no call precedes. */
static enum hr_step judge_return_address(uintptr_t word) {
    if (!hr_modules_hold())
        return HR_LACKS_RULE;
    enum hr_step verdict = hr_call_before(word).exists               ? HR_STEPPED
                           : word && hr_function_start(word) == word ? HR_AT_OUTERMOST
                                                                     : HR_MISLED;
    hr_modules_release();
    return verdict;
}

/* A stack grows down, so a walk that does not rise could go on for ever. */
HR_INLINE bool may_move_to(struct hr_walk *walk, uintptr_t caller_sp) {
    return caller_sp > hr_walk_sp(walk) || walk->leaps_left-- > 0;
}

HR_INLINE enum hr_step step_simply(struct hr_walk *walk) {
    if (!hr_is_known(&walk->registers, walk->rule.base))
        return HR_LACKS_RULE;
    uintptr_t word, caller_sp = walk->registers.values[walk->rule.base] +
                                (uintptr_t)(intptr_t)walk->rule.base_offset;
    if (!may_move_to(walk, caller_sp) || !hr_read_stack(&walk->stack, caller_sp - WORD, &word))
        return HR_MISLED;
    struct hr_frame_rule next = hr_frame_rule_at(word - 1);
    enum hr_step verdict = next.kind == HR_RULE_NONE ? judge_return_address(word) : HR_STEPPED;
    if (verdict == HR_STEPPED)
        move(walk, word, caller_sp, HR_FOLLOWED_REGISTERS, next);
    return verdict;
}

static bool find_register(struct hr_walk *walk, const struct hr_frame_layout *layout,
                          struct hr_saved saved, uintptr_t *value) {
    switch (saved.how) {
    case HR_AT_OFFSET:
    case HR_IS_OFFSET:
        *value += (uintptr_t)(intptr_t)saved.operand;
        return saved.how == HR_IS_OFFSET || hr_read_stack(&walk->stack, *value, value);
    case HR_AT_EXPRESSION:
    case HR_IS_EXPRESSION:
        return hr_evaluate(hr_saved_expression(layout, saved), &walk->registers, &walk->stack,
                           value) &&
               (saved.how == HR_IS_EXPRESSION || hr_read_stack(&walk->stack, *value, value));
    case HR_IN_REGISTER:
        if (!hr_is_known(&walk->registers, (size_t)saved.operand))
            return false;
        *value = walk->registers.values[saved.operand];
        return true;
    default:
        return false;
    }
}

static enum hr_step step_by_layout(struct hr_walk *walk) {
    struct hr_frame_layout layout;
    uintptr_t cfa = 0;
    /* A PLT stub's rule depends on its instruction. */
    walk->registers.values[HR_DWARF_RETURN] = walk->pc;
    walk->registers.known |= 1U << HR_DWARF_RETURN;
    if (!hr_frame_layout_at(walk->pc, &layout) ||
        !find_register(walk, &layout, layout.row.cfa, &cfa))
        return HR_LACKS_RULE;
    if (layout.row.cfa.how == HR_IN_REGISTER)
        cfa += (uintptr_t)(intptr_t)layout.row.cfa_offset;
    struct hr_registers caller = {0};
    for (size_t number = 0; number < HR_REGISTER_COUNT; number++) {
        struct hr_saved saved = layout.row.registers[number];
        if (saved.how == HR_UNCHANGED && number == HR_DWARF_SP)
            saved = (struct hr_saved){HR_IS_OFFSET, 0};
        else if (saved.how == HR_UNCHANGED && HR_FOLLOWED_REGISTERS >> number & 1)
            saved = (struct hr_saved){HR_IN_REGISTER, (int32_t)number};
        caller.values[number] = cfa;
        caller.known |= (uint32_t)find_register(walk, &layout, saved, &caller.values[number])
                        << number;
    }
    if (!hr_is_known(&caller, HR_DWARF_RETURN) || !hr_is_known(&caller, HR_DWARF_SP) ||
        !may_move_to(walk, caller.values[HR_DWARF_SP]))
        return HR_MISLED;
    /* A signal interrupts an instruction, and a call returns to the one after it. */
    uintptr_t word = caller.values[HR_DWARF_RETURN], pc = layout.is_signal_frame ? word : word - 1;
    struct hr_frame_rule next = hr_frame_rule_at(pc);
    enum hr_step verdict = next.kind == HR_RULE_NONE && !layout.is_signal_frame
                               ? judge_return_address(word)
                               : HR_STEPPED;
    if (verdict == HR_STEPPED) {
        walk->registers = caller;
        walk->pc = pc;
        walk->rule = next;
    }
    return verdict;
}

static __attribute__((noinline)) enum hr_step step_intricately(struct hr_walk *walk) {
    if (!hr_modules_hold())
        return HR_LACKS_RULE;
    enum hr_step verdict = step_by_layout(walk);
    hr_modules_release();
    return verdict;
}

enum hr_step hr_step_by_tables(struct hr_walk *walk) {
    if (!HR_UNLIKELY(walk->rule.kind != HR_RULE_SIMPLE))
        return step_simply(walk);
    if (walk->rule.kind == HR_RULE_INTRICATE)
        return step_intricately(walk);
    return walk->rule.kind == HR_RULE_OUTERMOST ? HR_AT_OUTERMOST : HR_LACKS_RULE;
}
