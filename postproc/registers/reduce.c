#include "postproc/registers/reduce.h"

#include "postproc/registers/counter.h"
#include "postproc/registers/homes.h"
#include "postproc/registers/repeats.h"
#include "postproc/registers/streams.h"
#include "postproc/util/spans.h"

#include <math.h>

enum {
    FEWEST_SAMPLES = 3,   /* For a function to be worth decoding. */
    FEWEST_SCATTERED = 8, /* For a range, which must not give away a single address. */
    PAGE_BYTES = 4096,
};

/* A loop while its samples are reduced. It owns what is not const, but for the profile. */
struct loop {
    struct hr_profile *profile;
    struct hr_formulas *formulas;
    uint64_t module, offset;
    GPtrArray *samples;
    struct hr_solution *solutions; /* For each sample. */
    GArray *visits;                /* Of struct hr_visit: those two by thread. */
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
        if (hr_address_of(solution, &g_array_index(stream->addresses, struct hr_formula, i),
                          address))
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

static void reduce_visit(const struct loop *loop, const struct hr_visit *visit) {
    struct hr_loop_sample *rows = add_rows(loop->profile, HR_TABLE_loop_samples, visit->count);
    for (size_t i = 0; i < visit->count; i++) {
        const struct hr_register_sample *sample = visit->samples[i]->row;
        rows[i] = (struct hr_loop_sample){.rank = sample->rank,
                                          .thread = sample->thread,
                                          .sequence = sample->sequence,
                                          .cpu_s = sample->cpu_s,
                                          .module = loop->module,
                                          .offset = loop->offset,
                                          .moved_on = sample->moved_on};
        hr_read_counter(&loop->counter, &visit->solutions[i], &rows[i]);
        add_addresses(loop, (int32_t)(&rows[i] - loop->profile->loop_samples.rows),
                      &visit->solutions[i]);
    }
    hr_check_counts(&loop->counter, rows, visit->count);
    hr_mark_repeats(loop->formulas, visit->samples, rows, visit->count);
    for (guint i = 0; i < loop->streams->len; i++)
        if (g_array_index(loop->streams, struct hr_stream, i).row.scattered)
            add_ranges(loop, i, visit->samples[0]->row, visit->solutions, visit->count);
}

static const struct hr_register_sample *row_of(const GPtrArray *samples, guint index) {
    return ((const struct hr_whole_sample *)samples->pdata[index])->row;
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
        int block = block_at(flow, row_of(samples, i)->offset);
        runs[block] = ++weights[block] * STRAY_ONE_IN > samples->len;
    }
    g_autoptr(GArray) path = hr_flow_heaviest_path(flow, loop, weights);
    for (guint i = 0; i < path->len; i++)
        runs[g_array_index(path, int, i)] = true;
    return runs;
}

/* Takes the samples. */
static void solve_loop(struct hr_profile *profile, const struct hr_flow *flow, int index,
                       GPtrArray *samples, GArray *loops) {
    struct hr_formulas *formulas =
        samples->len >= FEWEST_SAMPLES ? hr_formulas_new(flow, index) : NULL;
    if (!formulas) {
        g_ptr_array_unref(samples);
        return;
    }
    g_autofree bool *runs = blocks_that_run(flow, index, samples);
    struct loop loop = {profile,
                        formulas,
                        row_of(samples, 0)->module,
                        flow->instructions[flow->blocks[flow->loops[index].header].first].offset,
                        samples,
                        g_new(struct hr_solution, samples->len),
                        g_array_new(FALSE, FALSE, sizeof(struct hr_visit)),
                        hr_find_streams(formulas, runs),
                        .counter = hr_find_counter(formulas, runs)};
    for (guint first = 0, at = 0; at < samples->len; at++) {
        const struct hr_register_sample *row = row_of(samples, at);
        loop.solutions[at] =
            hr_solve(formulas, hr_flow_instruction_at(flow, row->offset), samples->pdata[at]);
        if (at + 1 < samples->len && row_of(samples, at + 1)->rank == row->rank &&
            row_of(samples, at + 1)->thread == row->thread)
            continue;
        struct hr_visit visit = {formulas, (const void *)(samples->pdata + first),
                                 loop.solutions + first, at + 1 - first};
        g_array_append_val(loop.visits, visit);
        first = at + 1;
    }
    g_array_append_val(loops, loop);
}

static void reduce_loop(struct loop *loop) {
    loop->first_stream = (int32_t)loop->profile->loop_streams.count;
    for (guint i = 0; i < loop->streams->len; i++) {
        struct hr_loop_stream *row = add_rows(loop->profile, HR_TABLE_loop_streams, 1);
        *row = g_array_index(loop->streams, struct hr_stream, i).row;
        row->module = loop->module;
        row->offset = loop->offset;
    }
    for (guint i = 0; i < loop->visits->len; i++)
        reduce_visit(loop, &g_array_index(loop->visits, struct hr_visit, i));
}

static void clear_loop(void *item) {
    struct loop *loop = item;
    for (guint i = 0; i < loop->samples->len; i++)
        hr_solution_free(&loop->solutions[i]);
    g_free(loop->solutions);
    g_ptr_array_unref(loop->samples);
    g_array_unref(loop->visits);
    g_array_unref(loop->streams);
    hr_formulas_free(loop->formulas);
}

static void solve_function(struct hr_profile *profile, const struct hr_flow *flow,
                           const GPtrArray *samples, GArray *loops) {
    g_autofree GPtrArray **of_loop = g_new0(GPtrArray *, flow->loop_count);
    for (guint i = 0; i < samples->len; i++) {
        int block = block_at(flow, row_of(samples, i)->offset);
        int loop = block < 0 ? HR_NO_LOOP : flow->blocks[block].loop;
        if (loop == HR_NO_LOOP)
            continue;
        if (!of_loop[loop])
            of_loop[loop] = g_ptr_array_new();
        g_ptr_array_add(of_loop[loop], samples->pdata[i]);
    }
    for (int loop = 0; loop < flow->loop_count; loop++)
        if (of_loop[loop])
            solve_loop(profile, flow, loop, of_loop[loop], loops);
}

/* The flows go to `flows`, as the loops point into them. */
static GArray *solve_loops(struct hr_profile *profile, const GPtrArray *samples, GPtrArray *flows) {
    g_autofree GPtrArray **of_function = g_new0(GPtrArray *, profile->functions.count);
    for (guint i = 0; i < samples->len; i++) {
        const struct hr_register_sample *row = row_of(samples, i);
        const struct hr_location *at = hr_profile_location(profile, row->module, row->offset);
        if (!at || at->function < 0 || profile->functions.rows[at->function].code_start < 0)
            continue;
        if (!of_function[at->function])
            of_function[at->function] = g_ptr_array_new();
        g_ptr_array_add(of_function[at->function], samples->pdata[i]);
    }
    GArray *loops = g_array_new(FALSE, FALSE, sizeof(struct loop));
    g_array_set_clear_func(loops, clear_loop);
    for (size_t row = 0; row < profile->functions.count; row++) {
        g_autoptr(GPtrArray) own = of_function[row];
        if (!own || own->len < FEWEST_SAMPLES)
            continue;
        struct hr_flow *flow = hr_flow_of_function(profile, &profile->functions.rows[row]);
        g_ptr_array_add(flows, flow);
        solve_function(profile, flow, own, loops);
    }
    return loops;
}

void hr_reduce_registers(struct hr_profile *profile) {
    if (!hr_isa_has_decoder && profile->registers.count) {
        hr_profile_note(profile, HR_NOTE_EXPLAINS, "loops",
                        "The profile has no addresses of loops, as it was made by a Headroom "
                        "that was " HR_BUILT_WITHOUT_LOOPS ".");
        profile->registers.count = 0;
    }
    g_autoptr(GPtrArray) samples = hr_whole_samples(profile);
    g_autoptr(GPtrArray) flows = g_ptr_array_new_with_free_func((GDestroyNotify)hr_flow_free);
    g_autoptr(GArray) loops = solve_loops(profile, samples, flows);
    g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(struct hr_visit));
    for (guint i = 0; i < loops->len; i++) {
        const GArray *own = g_array_index(loops, struct loop, i).visits;
        g_array_append_vals(visits, own->data, own->len);
    }
    hr_complete_pointers((const struct hr_visit *)visits->data, visits->len);
    for (guint i = 0; i < loops->len; i++)
        reduce_loop(&g_array_index(loops, struct loop, i));
    profile->registers.count = 0;
}
