#include "postproc/analysis/libraries/sampled_code.h"

#include "postproc/flow/flow.h"

struct flows {
    GHashTable *by_function;
    size_t decoded_bytes;
};

static void *new_flows(const struct hr_run_model *run G_GNUC_UNUSED) {
    struct flows *flows = g_new0(struct flows, 1);
    flows->by_function = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hr_flow_free);
    return flows;
}

static void free_flows(void *flows) {
    g_hash_table_unref(((struct flows *)flows)->by_function);
    g_free(flows);
}

static const struct hr_flow *flow_of(const struct hr_run_model *run, struct hr_function *function) {
    const struct hr_profile *profile = &run->profile;
    struct flows *flows = hr_run_cached(run, "library code", new_flows, free_flows);
    struct hr_flow *flow = g_hash_table_lookup(flows->by_function, function);
    size_t size = (size_t)function->size_bytes;
    /* Only in a damaged profile do functions share their code, which would multiply the work. */
    if (flow || function->code_start < 0 || !size ||
        size > profile->code.count - flows->decoded_bytes)
        return flow;
    flows->decoded_bytes += size;
    flow = hr_flow_new(&profile->code.rows[function->code_start].byte, size, function->offset, NULL,
                       0);
    g_hash_table_insert(flows->by_function, function, flow);
    return flow;
}

static void look_at_loop(const struct hr_flow *flow, const struct hr_flow_loop *loop,
                         struct hr_surroundings *found) {
    bool calls = false, works = false;
    for (unsigned i = 0; i < loop->blocks->len; i++) {
        const struct hr_block *block = &flow->blocks[g_array_index(loop->blocks, int, i)];
        for (int at = block->first; at < block->first + block->count; at++) {
            const struct hr_instruction *instruction = &flow->instructions[at];
            calls |= instruction->transfer == HR_CALLS;
            found->stores |=
                instruction->transfer != HR_CALLS && (instruction->writes & HR_BIT(HR_MEMORY));
            works |= instruction->work >= HR_WORK_MOVE || found->stores;
            if (hr_is_fp_arithmetic(instruction))
                found->vector_bits = MAX(found->vector_bits, instruction->data_bits);
        }
    }
    found->only_watches = !works;
    found->in_kernel = found->vector_bits && !calls;
}

struct hr_surroundings hr_surroundings_of(const struct hr_run_model *run,
                                          const struct hr_location *location) {
    struct hr_surroundings found = {0};
    const struct hr_flow *flow =
        hr_isa_has_decoder && location && location->function >= 0
            ? flow_of(run, &run->profile.functions.rows[location->function])
            : NULL;
    int instruction = flow ? hr_flow_instruction_at(flow, location->offset) : -1;
    if (instruction < 0)
        return found;
    found.is_known = true;
    const struct hr_block *block = &flow->blocks[flow->block_of[instruction]];
    if (block->loop != HR_NO_LOOP && !flow->loops[block->loop].has_inner)
        look_at_loop(flow, &flow->loops[block->loop], &found);
    return found;
}
