/* Cuts a function's code into basic blocks and connects them. */
#include "postproc/flow/flow.h"

#include <stdlib.h>

struct tables {
    const struct hr_code_table *rows;
    size_t count;
};

static void decode(struct hr_flow *flow, const uint8_t *code, size_t size, uint64_t offset) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct hr_instruction));
    struct hr_instruction instruction;
    for (size_t at = 0; at < size; at += (size_t)instruction.length) {
        hr_isa_decode(code + at, size - at, offset + at, &instruction);
        g_array_append_val(all, instruction);
    }
    flow->instruction_count = (int)all->len;
    flow->instructions = (struct hr_instruction *)g_array_free(all, FALSE);
}

static int compare_offset(const void *key, const void *row) {
    uint64_t offset = *(const uint64_t *)key, other = ((const struct hr_instruction *)row)->offset;
    return (offset > other) - (offset < other);
}

int hr_flow_instruction_at(const struct hr_flow *flow, uint64_t offset) {
    const struct hr_instruction *found =
        bsearch(&offset, flow->instructions, (size_t)flow->instruction_count, sizeof *found,
                compare_offset);
    return found ? (int)(found - flow->instructions) : -1;
}

static void add_target(const struct hr_flow *flow, uint64_t offset, GArray *targets) {
    int instruction = hr_flow_instruction_at(flow, offset);
    if (instruction >= 0)
        g_array_append_val(targets, instruction);
}

static void add_switch_targets(const struct hr_flow *flow, int jump, struct tables tables,
                               GArray *targets) {
    uint64_t table;
    int entries;
    if (!hr_isa_switch_table(flow->instructions, (size_t)flow->instruction_count, (size_t)jump,
                             &table, &entries))
        return;
    for (const struct hr_code_table *row = tables.rows; row < tables.rows + tables.count; row++)
        if (row->offset == table && (entries == 0 || row->entry < entries))
            add_target(flow, row->target, targets);
}

/* The instructions that can follow one. A jump out of the function has none. */
static void find_targets(const struct hr_flow *flow, int index, struct tables tables,
                         GArray *targets) {
    const struct hr_instruction *instruction = &flow->instructions[index];
    g_array_set_size(targets, 0);
    if (instruction->transfer <= HR_BRANCHES && index + 1 < flow->instruction_count)
        g_array_append_vals(targets, &(int){index + 1}, 1);
    if (instruction->transfer == HR_BRANCHES || instruction->transfer == HR_JUMPS)
        add_target(flow, instruction->target, targets);
    else if (instruction->transfer == HR_JUMPS_INDIRECTLY && tables.count)
        add_switch_targets(flow, index, tables, targets);
}

static void cut_blocks(struct hr_flow *flow, struct tables tables, GArray *targets) {
    bool *starts = g_new0(bool, flow->instruction_count + 1);
    starts[0] = true;
    for (int i = 0; i < flow->instruction_count; i++) {
        if (flow->instructions[i].transfer < HR_BRANCHES)
            continue;
        starts[i + 1] = true;
        find_targets(flow, i, tables, targets);
        for (guint target = 0; target < targets->len; target++)
            starts[g_array_index(targets, int, target)] = true;
    }
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(struct hr_block));
    flow->block_of = g_new(int, flow->instruction_count);
    for (int i = 0; i < flow->instruction_count; i++) {
        if (starts[i])
            g_array_append_vals(
                blocks, (&(struct hr_block){.first = i, .order = -1, .loop = HR_NO_LOOP}), 1);
        flow->block_of[i] = (int)blocks->len - 1;
        g_array_index(blocks, struct hr_block, blocks->len - 1).count++;
    }
    g_free(starts);
    flow->block_count = (int)blocks->len;
    flow->blocks = (struct hr_block *)g_array_free(blocks, FALSE);
}

static void connect_blocks(struct hr_flow *flow, struct tables tables, GArray *targets) {
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(int));
    int *reached_from = g_new0(int, flow->block_count);
    for (int from = 0; from < flow->block_count; from++) {
        struct hr_block *block = &flow->blocks[from];
        block->first_edge = (int)edges->len;
        find_targets(flow, block->first + block->count - 1, tables, targets);
        for (guint target = 0; target < targets->len; target++) {
            int to = flow->block_of[g_array_index(targets, int, target)];
            if (reached_from[to] != from + 1)
                g_array_append_val(edges, to);
            reached_from[to] = from + 1;
        }
        block->edge_count = (int)edges->len - block->first_edge;
    }
    g_free(reached_from);
    flow->edges = (int *)g_array_free(edges, FALSE);
}

struct hr_flow *hr_flow_new(const uint8_t *code, size_t size, uint64_t offset,
                            const struct hr_code_table *tables, size_t table_count) {
    struct hr_flow *flow = g_new0(struct hr_flow, 1);
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(int));
    decode(flow, code, size, offset);
    cut_blocks(flow, (struct tables){tables, table_count}, targets);
    connect_blocks(flow, (struct tables){tables, table_count}, targets);
    hr_flow_find_loops(flow);
    return flow;
}

/* The rows of /code_tables that belong to a module. */
static size_t tables_of(const struct hr_profile *profile, uint64_t module,
                        const struct hr_code_table **first) {
    size_t count = 0;
    HR_EACH(row, profile, code_tables) {
        if (row->module != module && count)
            break;
        if (row->module == module && count++ == 0)
            *first = row;
    }
    return count;
}

struct hr_flow *hr_flow_of_function(const struct hr_profile *profile,
                                    const struct hr_function *function) {
    const struct hr_code_table *tables = NULL;
    size_t table_count = tables_of(profile, function->module, &tables);
    return hr_flow_new(&profile->code.rows[function->code_start].byte, (size_t)function->size_bytes,
                       function->offset, tables, table_count);
}

void hr_flow_free(struct hr_flow *flow) {
    if (!flow)
        return;
    for (int loop = 0; loop < flow->loop_count; loop++)
        g_array_unref(flow->loops[loop].blocks);
    g_free(flow->loops);
    g_free(flow->edges);
    g_free(flow->blocks);
    g_free(flow->block_of);
    g_free(flow->instructions);
    g_free(flow);
}

bool hr_flow_loop_holds(const struct hr_flow *flow, int loop, int block) {
    int inner = flow->blocks[block].loop;
    while (inner > loop)
        inner = flow->loops[inner].parent;
    return inner == loop;
}
