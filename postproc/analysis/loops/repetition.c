/* Finds whether the loop around an innermost one sends it over the same addresses each time, as
 * when a tile is used many times. Samples are too far apart to show that. */
#include "postproc/analysis/loops/analysis.h"

/* What the outer loop does apart from its inner ones. */
struct outer {
    const struct hr_flow *flow;
    int loop;
    GPtrArray *stack_stores; /* Of struct hr_instruction. */
    bool writes_elsewhere;
};

static uint64_t address_registers(const struct hr_instruction *instruction) {
    uint64_t registers = 0;
    for (int i = 0; i < 2 && instruction->memory_bytes; i++)
        if (instruction->address.registers[i] >= 0)
            registers |= HR_BIT(instruction->address.registers[i]);
    return registers;
}

static bool is_on_stack(const struct hr_instruction *instruction) {
    return address_registers(instruction) == HR_BIT(hr_isa_stack_pointer);
}

static void list_stores(struct outer *outer) {
    const struct hr_flow *flow = outer->flow;
    const GArray *blocks = flow->loops[outer->loop].blocks;
    for (guint i = 0; i < blocks->len; i++) {
        const struct hr_block *block = &flow->blocks[g_array_index(blocks, int, i)];
        for (int at = block->first; at < block->first + block->count; at++) {
            struct hr_instruction *instruction = &flow->instructions[at];
            bool stores = instruction->writes & HR_BIT(HR_MEMORY);
            if (stores && is_on_stack(instruction))
                g_ptr_array_add(outer->stack_stores, instruction);
            else if (instruction->transfer == HR_CALLS || (stores && block->loop == outer->loop))
                outer->writes_elsewhere = true;
        }
    }
}

static bool may_load_new_value(const struct outer *outer, const struct hr_instruction *load) {
    if (!(load->reads & HR_BIT(HR_MEMORY)))
        return false;
    for (guint i = 0; is_on_stack(load) && i < outer->stack_stores->len; i++)
        if (((const struct hr_instruction *)outer->stack_stores->pdata[i])->address.constant ==
            load->address.constant)
            return true;
    return outer->writes_elsewhere;
}

/* Takes and returns the registers that may differ from one round of the outer loop to the next. */
static uint64_t follow(const struct outer *outer, const struct hr_instruction *instruction,
                       uint64_t varying) {
    uint64_t written = instruction->writes & ~HR_BIT(HR_MEMORY);
    uint64_t read = instruction->clears ? 0 : instruction->reads | address_registers(instruction);
    bool varies = (read & varying) || instruction->transfer == HR_CALLS ||
                  may_load_new_value(outer, instruction);
    return varies ? varying | written : varying & ~written;
}

static bool starts_alike(const struct outer *outer, const struct hr_body *body, uint64_t varying) {
    for (const struct hr_step *step = body->steps; step < body->steps + body->count; step++) {
        if (step->stride != HR_STRIDE_ZERO && (address_registers(step->instruction) & varying))
            return false;
        varying = follow(outer, step->instruction, varying);
    }
    return true;
}

bool hr_is_repeated(const struct hr_flow *flow, int index, const struct hr_body *body) {
    const struct hr_flow_loop *inner = &flow->loops[index];
    if (inner->has_inner || inner->parent == HR_NO_LOOP)
        return false;
    g_autoptr(GPtrArray) stack_stores = g_ptr_array_new();
    struct outer outer = {flow, inner->parent, stack_stores, false};
    list_stores(&outer);
    g_autofree double *weights = g_new0(double, flow->block_count);
    const GArray *blocks = flow->loops[outer.loop].blocks;
    /* The longest way through the inner loop, so that no update of a pointer is passed by. */
    for (guint i = 0; i < blocks->len; i++)
        weights[g_array_index(blocks, int, i)] = 1;
    weights[inner->header] = flow->block_count;
    g_autoptr(GArray) path = hr_flow_heaviest_path(flow, outer.loop, weights);
    uint64_t varying = hr_registers_written(flow, outer.loop);
    /* Compilers may reset the inner loop's counter after it, so the second round tells. */
    for (int round = 0; round < 2; round++)
        for (guint i = 0; i < path->len; i++) {
            const struct hr_block *block = &flow->blocks[g_array_index(path, int, i)];
            if (block->loop == index && round == 1)
                return starts_alike(&outer, body, varying);
            if (block->loop != outer.loop)
                varying |= hr_registers_written(flow, block->loop);
            else
                for (int at = block->first; at < block->first + block->count; at++)
                    varying = follow(&outer, &flow->instructions[at], varying);
        }
    return false;
}
