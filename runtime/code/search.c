#include "runtime/code/search.h"

#include "runtime/code/call_sites.h"
#include "runtime/code/eh_frame.h"
#include "runtime/code/modules.h"
#include "runtime/code/step.h"

enum { WORD = sizeof(uintptr_t), TRIAL_STEPS = 24, TRIAL_EFFORT = 128, COPY_EFFORT = 7 };

/* What a step changes. */
struct position {
    uintptr_t pc;
    struct hr_registers registers;
    struct hr_frame_rule rule;
    int leaps_left;
};

static struct position position_of(const struct hr_walk *walk) {
    return (struct position){walk->pc, walk->registers, walk->rule, walk->leaps_left};
}

static void go_back(struct hr_walk *walk, const struct position *position) {
    walk->pc = position->pc;
    walk->registers = position->registers;
    walk->rule = position->rule;
    walk->leaps_left = position->leaps_left;
}

/* Whether a call of `target` can have led to `pc`. */
static bool enters(uintptr_t target, uintptr_t pc) {
    uintptr_t function = hr_function_start(pc);
    if (function)
        return target == function || hr_hands_over_to(target, function);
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

/* Takes the word in `slot` for the return address. */
static void step_through(struct hr_walk *walk, uintptr_t slot, uintptr_t word) {
    /* A function that has pushed nothing has changed none of its caller's registers. */
    uint32_t kept = slot == hr_walk_sp(walk) ? walk->registers.known & HR_FOLLOWED_REGISTERS : 0;
    hr_step_to(walk, word, slot + WORD);
    walk->registers.known |= kept;
}

/* How the walk would go on from there. HR_STEPPED means far enough to be no chance. */
static enum hr_step try_out(struct hr_walk *walk, uintptr_t slot, uintptr_t word) {
    struct position start = position_of(walk);
    step_through(walk, slot, word);
    enum hr_step verdict = HR_STEPPED;
    for (int step = 0; step < TRIAL_STEPS && verdict == HR_STEPPED; step++)
        verdict = hr_step_by_tables(walk);
    go_back(walk, &start);
    return verdict == HR_AT_OUTERMOST ? HR_STEPPED : verdict;
}

static bool search(struct hr_walk *walk) {
    /* Set by what may be the real caller, though we cannot tell. Frames beyond it would then fit
     * too, so from there on only a call of this very function will do. */
    bool in_doubt = false;
    uintptr_t word;
    for (uintptr_t slot = hr_walk_sp(walk);
         walk->effort_left-- > 0 && hr_read_stack(&walk->stack, slot, &word); slot += WORD) {
        if (!hr_is_on_own_stack(&walk->stack, slot))
            walk->effort_left -= COPY_EFFORT;
        if (follows_frame_pointer(walk, slot, word))
            return true;
        if (!hr_may_be_code(word) || !hr_module_at(word))
            continue;
        struct hr_call_instruction call = hr_call_before(word);
        if (!call.exists)
            continue;
        walk->effort_left -= TRIAL_EFFORT;
        enum hr_step verdict = try_out(walk, slot, word);
        if (verdict == HR_MISLED)
            continue;
        bool fits = call.target ? enters(call.target, walk->pc) : !in_doubt;
        bool has_tables = hr_frame_rule_at(word - 1).kind != HR_RULE_NONE;
        /* Code with no tables could be any function, so a call into it proves nothing. */
        if (fits && has_tables && (!in_doubt || walk->rule.kind != HR_RULE_NONE)) {
            step_through(walk, slot, word);
            return true;
        }
        in_doubt |= verdict == HR_STEPPED || !has_tables;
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
