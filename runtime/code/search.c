#include "runtime/code/search.h"

#include "runtime/base/arch/calls.h"
#include "runtime/code/eh_frame.h"
#include "runtime/code/modules.h"
#include "runtime/code/step.h"

enum { WORD = sizeof(uintptr_t), TRIAL_STEPS = 24, TRIAL_EFFORT = 128 };

/* How a walk would go on from a frame. HR_STEPPED means far enough to be no chance. */
static enum hr_step try_out(struct hr_walk trial) {
    enum hr_step verdict = HR_STEPPED;
    for (int step = 0; step < TRIAL_STEPS && verdict == HR_STEPPED; step++)
        verdict = hr_step_by_tables(&trial);
    return verdict == HR_AT_OUTERMOST ? HR_STEPPED : verdict;
}

/* Whether a call of `target` can have led to `pc`. */
static bool enters(uintptr_t target, uintptr_t pc) {
    uintptr_t function = hr_function_start(pc);
    if (function)
        return target == function;
    return target <= pc && !hr_function_start(target) && hr_module_at(target) == hr_module_at(pc);
}

static bool follows_frame_pointer(struct hr_walk *walk, uintptr_t slot, uintptr_t word) {
    if (walk->rule.kind != HR_RULE_NONE || !hr_is_known(&walk->registers, HR_DWARF_FP) ||
        slot != walk->registers.values[HR_DWARF_FP] + WORD || !hr_call_before(word).exists)
        return false;
    walk->rule.fp_depth = 2;
    hr_step_to(walk, word, slot + WORD);
    return true;
}

/* The walk as it would be if `word` were the return address. */
static struct hr_walk supposed_caller(const struct hr_walk *walk, uintptr_t slot, uintptr_t word) {
    struct hr_walk caller = *walk;
    hr_step_to(&caller, word, slot + WORD);
    /* A function that has pushed nothing has changed none of its caller's registers. */
    if (slot == hr_walk_sp(walk))
        caller.registers.known = walk->registers.known & HR_FOLLOWED_REGISTERS;
    return caller;
}

static bool search(struct hr_walk *walk) {
    /* Set by what may be the real caller, though we cannot tell. Frames beyond it would then fit
     * too, so from there on only a call of this very function will do. */
    bool in_doubt = false;
    uintptr_t word;
    for (uintptr_t slot = hr_walk_sp(walk);
         walk->effort_left-- > 0 && hr_read_word(&walk->stack, slot, &word); slot += WORD) {
        if (follows_frame_pointer(walk, slot, word))
            return true;
        if (!hr_may_be_code(word) || !hr_module_at(word))
            continue;
        struct hr_call_instruction call = hr_call_before(word);
        if (!call.exists)
            continue;
        walk->effort_left -= TRIAL_EFFORT;
        struct hr_walk caller = supposed_caller(walk, slot, word);
        enum hr_step verdict = try_out(caller);
        if (verdict == HR_MISLED)
            continue;
        bool fits = call.target ? enters(call.target, walk->pc) : !in_doubt;
        /* Code with no tables could be any function, so a call into it proves nothing. */
        if (fits && caller.rule.kind != HR_RULE_NONE &&
            (!in_doubt || walk->rule.kind != HR_RULE_NONE)) {
            *walk = caller;
            return true;
        }
        in_doubt |= verdict == HR_STEPPED || caller.rule.kind == HR_RULE_NONE;
    }
    return false;
}

bool hr_search_for_caller(struct hr_walk *walk) {
    if (!hr_modules_hold())
        return false;
    bool found = search(walk);
    hr_modules_release();
    return found;
}
