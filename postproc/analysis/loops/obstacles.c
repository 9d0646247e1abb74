/* Finds what keeps a loop from being vectorised, beyond its strides and recurrences. */
#include "postproc/analysis/loops/analysis.h"

/* A longer body runs out of registers, so its stores to fixed addresses are probably spills. */
enum { MOST_WITHOUT_SPILLS = 40 };
/* Of its instructions. Without optimisation, every variable is loaded each time that it is used. */
static const double UNOPTIMISED_FIXED_ACCESSES = 0.3;

struct tally {
    int branches, branches_on_data, roots, fixed_stores;
    bool counts_in_memory, has_fixed_work, rounds;
};

/* Data is what comes from an array or a vector register, as opposed to counters and bounds. */
static int count_branches_on_data(const struct hr_body *body) {
    uint64_t data = 0;
    int branches = 0;
    for (int round = 0; round < 2; round++) { /* Data may be tested an iteration later. */
        branches = 0;
        for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++) {
            const struct hr_instruction *instruction = step->instruction;
            uint64_t array = step->stride != HR_STRIDE_ZERO ? HR_BIT(HR_MEMORY) : 0;
            bool is_data = instruction->reads & (data | array | HR_VECTOR_REGISTERS);
            uint64_t written = instruction->writes & ~HR_BIT(HR_MEMORY);
            data = is_data ? data | written : data & ~written;
            branches += is_data && instruction->transfer == HR_BRANCHES;
        }
    }
    return branches;
}

static struct tally tally_of(const struct hr_body *body) {
    struct tally tally = {.branches_on_data = count_branches_on_data(body)};
    for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++) {
        const struct hr_instruction *instruction = step->instruction;
        tally.branches += instruction->transfer == HR_BRANCHES;
        tally.roots += instruction->work == HR_WORK_FP_ROOT;
        tally.has_fixed_work |=
            instruction->work == HR_WORK_FIXED || instruction->vector_form == HR_HAS_NO_VECTOR_FORM;
        tally.rounds |= instruction->vector_form == HR_FORM_MAY_TRAP;
        if ((instruction->writes & HR_BIT(HR_MEMORY)) && step->slot != HR_MEMORY) {
            tally.fixed_stores++;
            /* Optimised code that has run out of registers needs no frame pointer. */
            tally.counts_in_memory |= (body->inductions & HR_PLACE(step->slot)) &&
                                      instruction->address.registers[0] != hr_isa_stack_pointer;
        }
    }
    return tally;
}

static int count_calls(const struct hr_flow *flow, int loop) {
    int calls = 0;
    const GArray *blocks = flow->loops[loop].blocks;
    for (guint i = 0; i < blocks->len; i++) {
        const struct hr_block *block = &flow->blocks[g_array_index(blocks, int, i)];
        for (int at = block->first; at < block->first + block->count; at++)
            calls += flow->instructions[at].transfer == HR_CALLS;
    }
    return calls;
}

void hr_find_obstacles(const struct hr_flow *flow, int index, struct hr_loop_study *study) {
    struct hr_loop *loop = &study->loop;
    struct tally tally = tally_of(study->bodies[0]);
    loop->is_unoptimised =
        tally.counts_in_memory &&
        loop->body.accesses[HR_STRIDE_ZERO] >= UNOPTIMISED_FIXED_ACCESSES * loop->body.instructions;
    loop->has_fixed_work = tally.has_fixed_work;
    if (tally.rounds)
        loop->needs |= HR_NEEDS_NO_TRAPS;
    if (flow->loops[index].has_inner)
        loop->needs |= HR_NEEDS_LOOP_SPLIT;
    /* C's sqrt must set errno, so compilers test each argument and call it for a negative one. */
    bool only_guards_roots = tally.roots > 0 && tally.branches_on_data == tally.roots &&
                             tally.branches == tally.roots + 1 && !loop->body.calls &&
                             count_calls(flow, index) >= tally.roots;
    if (loop->paths > 1)
        loop->needs |= only_guards_roots ? HR_NEEDS_NO_ERRNO : HR_NEEDS_BRANCHES_REMOVED;
    else if (tally.branches_on_data)
        loop->needs |= HR_NEEDS_KNOWN_COUNT;
    if (tally.fixed_stores && !loop->is_unoptimised && hr_loop_is_innermost(loop) &&
        !loop->body.calls && loop->body.instructions <= MOST_WITHOUT_SPILLS)
        loop->needs |= HR_NEEDS_LOCAL_VARIABLE;
}
