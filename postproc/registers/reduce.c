#include "postproc/registers/reduce.h"

#include "postproc/registers/counter.h"
#include "postproc/registers/repeats.h"
#include "postproc/registers/streams.h"
#include "postproc/util/spans.h"

#include <math.h>

enum {
    FEWEST_SAMPLES = 3,   /* For a function to be worth decoding. */
    FEWEST_SCATTERED = 8, /* For a range, which must not give away a single address. */
    PAGE_BYTES = 4096,
};

/* A loop while its samples are reduced. */
struct loop {
    struct hr_profile *profile;
    const struct hr_formulas *formulas;
    uint64_t module, offset;
    GArray *streams;
    int32_t first_stream; /* Row of /loop_streams. */
    struct hr_counter_of_loop counter;
};

static void *add_rows(struct hr_profile *profile, enum hr_table_id table, size_t count) {
    void *rows = hr_profile_add(profile, table, count);
    if (!rows)
        g_error("out of memory while reducing registers");
    return rows;
}

/* The first of a stream's addresses that a sample shows. */
static bool address_of(const struct hr_stream *stream, const struct hr_solution *solution,
                       int64_t *address) {
    for (guint i = 0; i < stream->addresses->len; i++)
        if (hr_value_of(solution, &g_array_index(stream->addresses, struct hr_formula, i), address))
            return *address > 0;
    return false;
}

static void add_addresses(const struct loop *loop, int32_t sample,
                          const struct hr_solution *solution) {
    for (guint i = 0; i < loop->streams->len; i++) {
        const struct hr_stream *stream = &g_array_index(loop->streams, struct hr_stream, i);
        int64_t address, step;
        if (stream->row.scattered || !address_of(stream, solution, &address) ||
            !hr_value_of(solution, &stream->step, &step))
            continue;
        struct hr_loop_address *row = add_rows(loop->profile, HR_TABLE_loop_addresses, 1);
        *row = (struct hr_loop_address){sample, loop->first_stream + (int32_t)i, (uint64_t)address,
                                        step};
    }
}

/* None if too many of the addresses lie alone, for then most ranges were not seen at all. */
static void add_ranges(const struct loop *loop, guint index, const struct hr_register_sample *first,
                       const struct hr_solution *solutions, size_t count) {
    const struct hr_stream *stream = &g_array_index(loop->streams, struct hr_stream, index);
    g_autofree struct hr_sighting *sightings = g_new(struct hr_sighting, count);
    g_autofree struct hr_span *spans = g_new(struct hr_span, count);
    size_t seen = 0, in_ranges = 0;
    int64_t address;
    for (size_t i = 0; i < count; i++)
        if (address_of(stream, &solutions[i], &address))
            sightings[seen++] =
                (struct hr_sighting){(double)address, (double)address + 1, 1.0 / HR_BURST, NULL};
    size_t span_count = hr_find_spans(sightings, seen, spans);
    for (size_t i = 0; i < span_count; i++)
        in_ranges += spans[i].count >= FEWEST_SCATTERED ? spans[i].count : 0;
    for (size_t i = 0; 4 * in_ranges >= 3 * seen && i < span_count; i++) {
        if (spans[i].count < FEWEST_SCATTERED)
            continue;
        struct hr_loop_range *row = add_rows(loop->profile, HR_TABLE_loop_ranges, 1);
        *row =
            (struct hr_loop_range){first->rank, first->thread, loop->first_stream + (int32_t)index,
                                   (uint64_t)(fmax(spans[i].low, 0) / PAGE_BYTES) * PAGE_BYTES,
                                   (uint64_t)ceil(spans[i].high / PAGE_BYTES) * PAGE_BYTES};
    }
}

static void reduce_thread(const struct loop *loop, const struct hr_register_sample *const *samples,
                          size_t count) {
    const struct hr_formulas *formulas = loop->formulas;
    g_autofree struct hr_solution *solutions = g_new(struct hr_solution, count);
    for (size_t i = 0; i < count; i++)
        solutions[i] = hr_solve(
            formulas, hr_flow_instruction_at(formulas->flow, samples[i]->offset), samples[i]);
    hr_share_invariants(formulas, solutions, count);
    struct hr_loop_sample *rows = add_rows(loop->profile, HR_TABLE_loop_samples, count);
    for (size_t i = 0; i < count; i++) {
        rows[i] = (struct hr_loop_sample){.rank = samples[i]->rank,
                                          .thread = samples[i]->thread,
                                          .sequence = samples[i]->sequence,
                                          .cpu_s = samples[i]->cpu_s,
                                          .module = loop->module,
                                          .offset = loop->offset,
                                          .moved_on = samples[i]->moved_on};
        hr_read_counter(&loop->counter, &solutions[i], &rows[i]);
        add_addresses(loop, (int32_t)(&rows[i] - loop->profile->loop_samples.rows), &solutions[i]);
    }
    hr_mark_repeats(formulas, samples, rows, count);
    for (guint i = 0; i < loop->streams->len; i++)
        if (g_array_index(loop->streams, struct hr_stream, i).row.scattered)
            add_ranges(loop, i, samples[0], solutions, count);
    for (size_t i = 0; i < count; i++)
        hr_solution_free(&solutions[i]);
}

static int block_at(const struct hr_flow *flow, uint64_t offset) {
    int instruction = hr_flow_instruction_at(flow, offset);
    return instruction < 0 ? -1 : flow->block_of[instruction];
}

/* The blocks on the usual way round, and those with more than a stray sample. */
static bool *blocks_that_run(const struct hr_flow *flow, int loop, const GPtrArray *samples) {
    enum { STRAY_ONE_IN = 50 };
    bool *runs = g_new0(bool, flow->block_count);
    g_autofree double *weights = g_new0(double, flow->block_count);
    for (guint i = 0; i < samples->len; i++) {
        int block = block_at(flow, ((const struct hr_register_sample *)samples->pdata[i])->offset);
        runs[block] = ++weights[block] * STRAY_ONE_IN > samples->len;
    }
    g_autoptr(GArray) path = hr_flow_heaviest_path(flow, loop, weights);
    for (guint i = 0; i < path->len; i++)
        runs[g_array_index(path, int, i)] = true;
    return runs;
}

static void reduce_loop(struct hr_profile *profile, const struct hr_flow *flow, int index,
                        const GPtrArray *list) {
    struct hr_formulas *formulas = hr_formulas_new(flow, index);
    if (!formulas)
        return;
    const struct hr_register_sample *const *samples = (const void *)list->pdata;
    g_autofree bool *runs = blocks_that_run(flow, index, list);
    g_autoptr(GArray) streams = hr_find_streams(formulas, runs);
    struct loop loop = {profile,
                        formulas,
                        samples[0]->module,
                        flow->instructions[flow->blocks[flow->loops[index].header].first].offset,
                        streams,
                        (int32_t)profile->loop_streams.count,
                        hr_find_counter(formulas, runs)};
    for (guint i = 0; i < streams->len; i++) {
        struct hr_loop_stream *row = add_rows(profile, HR_TABLE_loop_streams, 1);
        *row = g_array_index(streams, struct hr_stream, i).row;
        row->module = loop.module;
        row->offset = loop.offset;
    }
    for (guint first = 0, end = 1; first < list->len; end++)
        if (end == list->len || samples[end]->rank != samples[first]->rank ||
            samples[end]->thread != samples[first]->thread) {
            reduce_thread(&loop, samples + first, end - first);
            first = end;
        }
    hr_formulas_free(formulas);
}

static void reduce_function(struct hr_profile *profile, const struct hr_function *function,
                            const GPtrArray *samples) {
    struct hr_flow *flow = hr_flow_of_function(profile, function);
    g_autoptr(GPtrArray) in_loop = g_ptr_array_new();
    g_autofree int *loop_of = g_new(int, samples->len);
    for (guint i = 0; i < samples->len; i++) {
        int block = block_at(flow, ((const struct hr_register_sample *)samples->pdata[i])->offset);
        loop_of[i] = block < 0 ? HR_NO_LOOP : flow->blocks[block].loop;
    }
    for (int loop = 0; loop < flow->loop_count; loop++) {
        g_ptr_array_set_size(in_loop, 0);
        for (guint i = 0; i < samples->len; i++)
            if (loop_of[i] == loop)
                g_ptr_array_add(in_loop, samples->pdata[i]);
        if (in_loop->len >= FEWEST_SAMPLES)
            reduce_loop(profile, flow, loop, in_loop);
    }
    hr_flow_free(flow);
}

void hr_reduce_registers(struct hr_profile *profile) {
    g_autofree GPtrArray **of_function = g_new0(GPtrArray *, profile->functions.count);
    HR_EACH(sample, profile, registers) {
        const struct hr_location *at = hr_profile_location(profile, sample->module, sample->offset);
        if (!at || at->function < 0 || profile->functions.rows[at->function].code_start < 0)
            continue;
        if (!of_function[at->function])
            of_function[at->function] = g_ptr_array_new();
        g_ptr_array_add(of_function[at->function], sample);
    }
    for (size_t row = 0; row < profile->functions.count; row++) {
        g_autoptr(GPtrArray) samples = of_function[row];
        if (samples && samples->len >= FEWEST_SAMPLES)
            reduce_function(profile, &profile->functions.rows[row], samples);
    }
    profile->registers.count = 0;
}
