/* Lays a path out as straight code, and counts what is in it. */
#include "postproc/analysis/loops/body.h"

uint64_t hr_registers_written(const struct hr_flow *flow, int loop) {
    uint64_t written = 0;
    const GArray *blocks = flow->loops[loop].blocks;
    for (guint i = 0; i < blocks->len; i++) {
        const struct hr_block *block = &flow->blocks[g_array_index(blocks, int, i)];
        for (int at = block->first; at < block->first + block->count; at++)
            written |= flow->instructions[at].writes;
    }
    return written & ~HR_BIT(HR_MEMORY);
}

static bool leaves_loop(const struct hr_flow *flow, int loop, int block) {
    const struct hr_block *from = &flow->blocks[block];
    for (int i = 0; i < from->edge_count; i++)
        if (!hr_flow_loop_holds(flow, loop, flow->edges[from->first_edge + i]))
            return true;
    return false;
}

/* Returns the step of the last branch that can end the loop, or -1. */
static int lay_out(struct hr_body *body, const struct hr_flow *flow, int loop, const GArray *path) {
    GArray *steps = g_array_sized_new(FALSE, FALSE, sizeof(struct hr_step), 16);
    uint64_t clobbered = 0;
    int last_exit = -1;
    for (guint i = 0; i < path->len; i++) {
        int index = g_array_index(path, int, i);
        const struct hr_block *block = &flow->blocks[index];
        if (block->loop != loop) {
            clobbered |= hr_registers_written(flow, block->loop);
            continue;
        }
        for (int at = block->first; at < block->first + block->count; at++) {
            if (flow->instructions[at].work == HR_WORK_NONE)
                continue;
            struct hr_step step = {&flow->instructions[at], clobbered, .slot = HR_MEMORY};
            g_array_append_val(steps, step);
            clobbered = 0;
        }
        if (hr_flow_last(flow, index)->transfer == HR_BRANCHES && leaves_loop(flow, loop, index))
            last_exit = (int)steps->len - 1;
    }
    body->count = (int)steps->len;
    body->steps = (struct hr_step *)g_array_free(steps, FALSE);
    if (body->count)
        body->steps[0].clobbered |= clobbered;
    return last_exit;
}

/* The branch, the test before it, and the updates of the counters that the test reads. */
static void mark_control(struct hr_body *body, int branch) {
    body->steps[branch].controls = true;
    uint64_t flags = body->steps[branch].instruction->reads, counters = 0;
    for (int test = branch - 1; test >= 0 && flags; test--)
        if (body->steps[test].instruction->writes & flags) {
            body->steps[test].controls = true;
            counters = body->steps[test].instruction->reads & (uint64_t)body->inductions;
            flags = 0;
        }
    for (struct hr_step *step = body->steps; step < body->steps + body->count; step++)
        if (step->instruction->is_linear &&
            (step->instruction->writes & step->instruction->reads & counters))
            step->controls = true;
}

/* The width that most of the FP arithmetic has, or else most of the accesses that move. */
static int usual_width(const struct hr_body *body) {
    int votes[10] = {0}, best = 0; /* By the logarithm of the width. */
    for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++) {
        const struct hr_instruction *instruction = step->instruction;
        if (body->figures.flops ? hr_is_fp_arithmetic(instruction)
                                : instruction->memory_bytes && step->stride != HR_STRIDE_ZERO)
            votes[g_bit_storage((gulong)CLAMP(instruction->data_bits, 8, 512)) - 1]++;
    }
    for (int width = 1; width < (int)G_N_ELEMENTS(votes); width++)
        if (votes[width] > votes[best])
            best = width;
    return best ? 1 << best : 0;
}

/* A compiler may keep what one iteration loaded for the next ones, as in a stencil. Those are the
 * registers that are read first, and last written by a load or a copy. */
static int count_kept_loads(const struct hr_body *body) {
    uint64_t written = 0, read_first = 0, copied = 0;
    for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++) {
        const struct hr_instruction *instruction = step->instruction;
        read_first |= instruction->clears ? 0 : instruction->reads & ~written;
        written |= instruction->writes;
        copied = instruction->work == HR_WORK_MOVE ? copied | instruction->writes
                                                   : copied & ~instruction->writes;
    }
    return __builtin_popcountll(read_first & copied & HR_VECTOR_REGISTERS);
}

static void count_figures(struct hr_body *body) {
    struct hr_loop_body *figures = &body->figures;
    int in_vector_registers = 0, packed = 0;
    figures->instructions = body->count;
    for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++) {
        const struct hr_instruction *instruction = step->instruction;
        figures->calls += instruction->transfer == HR_CALLS;
        figures->flops += instruction->flops;
        figures->adds += instruction->work == HR_WORK_FP_ADD;
        figures->multiplies += instruction->work == HR_WORK_FP_MULTIPLY;
        figures->divisions +=
            instruction->work == HR_WORK_FP_DIVIDE || instruction->work == HR_WORK_FP_ROOT;
        if (hr_is_fp_arithmetic(instruction))
            figures->element_bits = MAX(figures->element_bits, instruction->element_bits);
        if (instruction->memory_bytes && ((instruction->reads | instruction->writes) >> HR_MEMORY))
            figures->accesses[step->stride]++;
        if (instruction->reads & HR_BIT(HR_MEMORY))
            figures->bytes_loaded += instruction->memory_bytes;
        if (instruction->writes & HR_BIT(HR_MEMORY))
            figures->bytes_stored += instruction->memory_bytes;
        /* Scalar code copies, clears and negates whole registers too, so those say nothing. */
        if (hr_is_fp_arithmetic(instruction) ||
            (instruction->work >= HR_WORK_MOVE && instruction->memory_bytes)) {
            in_vector_registers++;
            packed += instruction->data_bits > instruction->element_bits;
        }
    }
    figures->vector_share = in_vector_registers ? (double)packed / in_vector_registers : 0;
    figures->kept_loads = body->needs & HR_NEEDS_FAST_MATH ? 0 : count_kept_loads(body);
    figures->vector_bits = usual_width(body);
    if (figures->calls)
        body->needs |= HR_NEEDS_CALLS_INLINED;
    for (int stride = HR_STRIDE_CONSTANT; stride < HR_STRIDE_COUNT; stride++)
        if (figures->accesses[stride])
            body->needs |= HR_NEEDS_CONTIGUOUS_DATA;
}

struct hr_body *hr_body_new(const struct hr_flow *flow, int loop, const GArray *path) {
    struct hr_body *body = g_new0(struct hr_body, 1);
    int last_exit = lay_out(body, flow, loop, path);
    hr_body_follow_addresses(body);
    hr_body_find_recurrences(body);
    if (last_exit >= 0)
        mark_control(body, last_exit);
    count_figures(body);
    return body;
}

void hr_body_free(struct hr_body *body) {
    g_free(body->steps);
    g_free(body);
}
