#include "runtime/probes/sampler/sample_table.h"

#include "runtime/base/memory.h"
#include "runtime/code/modules.h"
#include "runtime/probes/counters/counters.h"

#include <string.h>

enum { INDEX_BITS = 12, MAX_ROWS = 3072, MAX_PUS = 4096 };

struct key {
    uint32_t offset, caller_offset;
    uint16_t module, caller_module; /* Numbers from modules.h. */
    uint8_t state, activity;
    uint16_t folded;
};

struct row {
    struct key key;
    int64_t samples, cpu_ns;
};

struct hr_sample_table {
    size_t count;
    int pu_limit;
    uint16_t index[1 << INDEX_BITS]; /* Row number plus one. */
    struct row rows[MAX_ROWS];
    /* Apart, so that their pages stay untouched where nothing is counted. A float would stop
     * growing after some millions of samples. */
    double counts[MAX_ROWS][HR_MAX_COUNTERS];
    int64_t pu_ns[MAX_PUS];
};

struct hr_sample_table *hr_sample_table_create(void) {
    return hr_allocate(sizeof(struct hr_sample_table));
}

static void add_row(struct hr_sample_table *table, struct row row, const double *counts) {
    size_t at = hr_spread(hr_hash(HR_HASH_START, &row.key, sizeof row.key), INDEX_BITS);
    while (table->index[at] &&
           memcmp(&table->rows[table->index[at] - 1].key, &row.key, sizeof row.key) != 0)
        at = (at + 1) % HR_LENGTH(table->index);
    bool is_new = !table->index[at];
    if (is_new) {
        table->rows[table->count++] = (struct row){.key = row.key};
        table->index[at] = (uint16_t)table->count;
    }
    size_t number = table->index[at] - 1U;
    table->rows[number].samples += row.samples;
    table->rows[number].cpu_ns += row.cpu_ns;
    for (int i = 0; hr_counters_in_use() && i < HR_MAX_COUNTERS; i++)
        table->counts[number][i] = counts[i] + (is_new ? 0 : table->counts[number][i]);
}

static struct key whole_function(struct key key) {
    struct hr_compact_place place = {key.offset, key.module};
    if (hr_move_to_function_start(&place)) {
        key.offset = place.offset;
        key.folded = true;
    }
    return key;
}

/* Rows with at most `rare` samples lose their place within their function, and those with at most
 * `negligible` go to the "other" row. */
static void fold(struct hr_sample_table *table, int64_t rare, int64_t negligible) {
    size_t count = table->count;
    table->count = 0;
    memset(table->index, 0, sizeof table->index);
    for (size_t i = 0; i < count; i++) {
        struct row row = table->rows[i];
        if (row.samples <= negligible)
            row.key = (struct key){.state = row.key.state, .activity = row.key.activity};
        else if (row.samples <= rare)
            row.key = whole_function(row.key);
        add_row(table, row, table->counts[i]);
    }
}

/* Gives up the detail of rare places first, so that a loop that is hot late in a long run still
 * gets rows, and every function keeps its time for as long as possible. */
static void make_room(struct hr_sample_table *table) {
    enum { GOAL = MAX_ROWS * 3 / 4, RARE_LIMIT = 64 };
    for (int64_t rare = 1; table->count > GOAL; rare *= 2)
        fold(table, rare, rare / (2 * (int64_t)RARE_LIMIT));
}

static uint16_t locate(uintptr_t address, uint32_t *offset) {
    struct hr_compact_place place = hr_compact_place_of(address);
    *offset = place.offset;
    return place.module;
}

void hr_sample_table_add(struct hr_sample_table *table, const struct hr_raw_sample *sample) {
    if (table->count == MAX_ROWS)
        make_room(table);
    struct row row = {
        .key = {.state = (uint8_t)sample->state, .activity = (uint8_t)sample->activity},
        .samples = 1,
        .cpu_ns = sample->cpu_ns};
    row.key.module = locate(sample->pc, &row.key.offset);
    row.key.caller_module = locate(sample->caller, &row.key.caller_offset);
    double counts[HR_MAX_COUNTERS];
    for (int i = 0; i < HR_MAX_COUNTERS; i++)
        counts[i] = sample->counts[i];
    add_row(table, row, counts);
    if (sample->pu >= 0 && sample->pu < MAX_PUS) {
        table->pu_ns[sample->pu] += sample->cpu_ns;
        table->pu_limit = (int)hr_max(table->pu_limit, sample->pu + 1);
    }
}

void hr_sample_table_clear(struct hr_sample_table *table) {
    if (table->count)
        memset(table->index, 0, sizeof table->index);
    memset(table->pu_ns, 0, (size_t)table->pu_limit * sizeof *table->pu_ns);
    table->count = 0;
}

void hr_sample_table_collect(const struct hr_sample_table *table, struct hr_profile *profile,
                             const struct hr_thread *thread) {
    struct hr_sample *samples = hr_profile_add(profile, HR_TABLE_samples, table->count);
    for (size_t i = 0; samples && i < table->count; i++) {
        const struct row *row = &table->rows[i];
        samples[i] = (struct hr_sample){.rank = thread->rank,
                                        .thread = thread->thread,
                                        .state = row->key.state,
                                        .activity = row->key.activity,
                                        .folded = row->key.folded,
                                        .module = hr_module_id(row->key.module),
                                        .offset = row->key.offset,
                                        .caller_module = hr_module_id(row->key.caller_module),
                                        .caller_offset = row->key.caller_offset,
                                        .samples = row->samples,
                                        .cpu_s = 1e-9 * (double)row->cpu_ns};
        for (int id = 0; hr_counters_in_use() && id < HR_MAX_COUNTERS; id++)
            samples[i].counts[id] = (float)table->counts[i][id];
    }
    for (int pu = 0; pu < table->pu_limit; pu++) {
        struct hr_thread_pu *row = table->pu_ns[pu] ? HR_ADD(profile, thread_pus) : NULL;
        if (row)
            *row = (struct hr_thread_pu){thread->rank, thread->thread, pu,
                                         1e-9 * (double)table->pu_ns[pu]};
    }
}
