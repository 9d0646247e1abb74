#include "runtime/code/walk.h"

#include "runtime/code/eh_frame.h"
#include "runtime/code/modules.h"
#include "runtime/code/search.h"
#include "runtime/code/step.h"

static void start(struct hr_walk *walk, uintptr_t pc) {
    enum { MOST_LEAPS = 8 };
    walk->pc = pc;
    walk->rule = hr_frame_rule_at(pc);
    walk->is_complete = false;
    hr_view_stack(&walk->stack, 0, 0);
    walk->leaps_left = MOST_LEAPS;
    walk->effort_left = HR_SEARCH_EFFORT;
}

void hr_walk_from_signal(struct hr_walk *walk, const ucontext_t *context) {
    hr_interrupted_registers(context, &walk->registers);
    start(walk, walk->registers.values[HR_DWARF_RETURN]);
}

void hr_walk_from_frame(struct hr_walk *walk, struct hr_frame frame) {
    walk->registers.values[HR_DWARF_SP] = frame.sp;
    walk->registers.values[HR_DWARF_FP] = frame.fp;
    walk->registers.known = 1U << HR_DWARF_SP | (frame.fp ? 1U << HR_DWARF_FP : 0);
    start(walk, frame.pc);
}

bool hr_walk_step(struct hr_walk *walk) {
    enum hr_step verdict = hr_step_by_tables(walk);
    if (verdict == HR_STEPPED)
        return true;
    walk->is_complete = verdict == HR_AT_OUTERMOST;
    return !walk->is_complete && hr_search_for_caller(walk);
}

bool hr_walk_to(struct hr_walk *walk, uintptr_t function) {
    if (!hr_modules_hold())
        return false;
    bool found = false;
    while (!found && hr_walk_step(walk))
        found = hr_function_start(walk->pc) == function;
    hr_modules_release();
    return found;
}
