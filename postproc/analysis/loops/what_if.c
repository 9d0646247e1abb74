/* Rewrites a loop body as each what-if would leave it. The result only has to cost the same as
 * such a body, not to compute the same: what matters is its instructions and their dependencies. */
#include "postproc/analysis/loops/body.h"

char *hr_body_assembly(const struct hr_body *body) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < body->count; i++)
        if (hr_is_costed(body->steps[i].instruction))
            hr_isa_write(text, body->steps[i].instruction);
    return g_string_free(text, FALSE);
}

static void drop_scalar_integer(const struct hr_body *body, GString *text) {
    for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++)
        if (step->controls || step->instruction->work >= HR_WORK_FIXED)
            hr_isa_write(text, step->instruction);
}

/* `orphans` are the registers whose last writer was dropped. They are cleared before use, or they
 * would chain one iteration to the next. Returns those that are left at the end. */
static uint64_t keep_fp_arithmetic(const struct hr_body *body, uint64_t orphans, GString *text) {
    for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++) {
        const struct hr_instruction *instruction = step->instruction;
        uint64_t reads = instruction->reads & HR_VECTOR_REGISTERS;
        uint64_t writes = instruction->writes & HR_VECTOR_REGISTERS;
        bool carries =
            instruction->work == HR_WORK_MOVE && !instruction->memory_bytes && (reads & ~orphans);
        if (!hr_is_fp_arithmetic(instruction) && !step->controls && !carries &&
            instruction->work != HR_WORK_FIXED) {
            orphans |= writes & ~reads;
            continue;
        }
        for (int place = HR_FIRST_VECTOR; place < HR_FLAGS; place++)
            if (reads & orphans & HR_BIT(place))
                hr_isa_write_clear(text, place);
        orphans &= ~(reads | writes);
        if (hr_is_fp_arithmetic(instruction))
            hr_isa_write_arithmetic(text, instruction);
        else if (carries)
            hr_isa_write_resized(text, instruction, instruction->data_bits);
        else
            hr_isa_write(text, instruction);
    }
    return orphans;
}

struct widening {
    int bits;         /* Of the machine's vectors. */
    int iterations;   /* Present iterations that fill a vector of the narrowest data. */
    int usual_period; /* Those that fill a vector of the usual data. */
    bool with_memory;
};

static bool moves_array(const struct hr_step *step) {
    return step->instruction->memory_bytes && step->stride != HR_STRIDE_ZERO;
}

static int lanes_for(int vector_bits, int data_bits) {
    return 1 << (g_bit_storage((gulong)MAX(vector_bits / MAX(data_bits, 8), 1)) - 1);
}

static struct widening plan_widening(const struct hr_body *body, int bits, bool with_memory) {
    int usual = lanes_for(bits, body->figures.vector_bits ? body->figures.vector_bits : bits);
    struct widening plan = {bits, usual, usual, with_memory};
    for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++)
        if (hr_is_fp_arithmetic(step->instruction) ||
            (with_memory && step->instruction->work == HR_WORK_MOVE && moves_array(step)))
            plan.iterations = MAX(plan.iterations, lanes_for(bits, step->instruction->data_bits));
    return plan;
}

/* How many present iterations one of this step's instructions will serve. */
static int period_of(const struct hr_step *step, const struct widening *plan) {
    const struct hr_instruction *instruction = step->instruction;
    int by_width = MIN(lanes_for(plan->bits, instruction->data_bits), plan->iterations);
    if (instruction->work == HR_WORK_FIXED || instruction->work == HR_WORK_INTEGER_DIVIDE)
        return 1;
    if (hr_is_fp_arithmetic(instruction))
        return by_width;
    if (step->controls)
        return plan->usual_period;
    if (!plan->with_memory && (instruction->memory_bytes || instruction->work == HR_WORK_INTEGER))
        return 1;
    return instruction->work == HR_WORK_MOVE && instruction->memory_bytes ? by_width
                                                                          : plan->usual_period;
}

static void write_widened_step(const struct hr_step *step, const struct widening *plan, int copy,
                               GString *text) {
    const struct hr_instruction *instruction = step->instruction;
    int period = period_of(step, plan);
    bool widens = hr_is_fp_arithmetic(instruction) ||
                  (instruction->work == HR_WORK_MOVE && (period > 1 || !instruction->memory_bytes));
    if (copy % period == 0)
        hr_isa_write_resized(text, instruction,
                             widens ? MAX(plan->bits, instruction->data_bits)
                                    : instruction->data_bits);
    else if (!plan->with_memory && hr_is_fp_arithmetic(instruction) && instruction->memory_bytes)
        hr_isa_write_load(text, instruction);
}

/* Writes the body once for each iteration that a vector covers, and each instruction in as many of
 * those copies as its data needs. Returns their number. */
static int widen(const struct hr_body *body, int bits, bool with_memory, GString *text) {
    struct widening plan = plan_widening(body, bits, with_memory);
    for (int copy = 0; plan.iterations > 1 && copy < plan.iterations; copy++)
        for (int i = 0; i < body->count; i++)
            if (hr_is_costed(body->steps[i].instruction))
                write_widened_step(&body->steps[i], &plan, copy, text);
    return plan.iterations;
}

char *hr_body_what_if(const struct hr_body *body, enum hr_what_if what_if, int vector_bits,
                      int *iterations) {
    /* Without FP arithmetic, the integer work is what the loop is for. */
    if (what_if != HR_FULLY_VECTORISED && body->figures.flops == 0)
        return NULL;
    GString *text = g_string_new(NULL);
    *iterations = 1;
    if (what_if == HR_NO_SCALAR_INTEGER) {
        drop_scalar_integer(body, text);
    } else if (what_if == HR_ONLY_FP_ARITHMETIC) {
        uint64_t orphans = keep_fp_arithmetic(body, 0, text);
        keep_fp_arithmetic(body, orphans, g_string_truncate(text, 0));
    } else {
        *iterations = widen(body, vector_bits, what_if == HR_FULLY_VECTORISED, text);
    }
    return g_string_free(text, text->len == 0);
}
