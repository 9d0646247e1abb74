#include "postproc/analysis/code/counts.h"

#include <glib.h>
#include <math.h>

/* Rows of /executions and /jumps start like this. */
struct address {
    uint64_t module, offset;
};

struct hr_exact_counts {
    const struct hr_profile *profile;
    GHashTable *modules; /* Reported id to counted row. */
};

static int compare_addresses(gconstpointer left, gconstpointer right) {
    const struct address *a = left, *b = right;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The index of the first row that is not before an address. */
static size_t lower_bound(const void *rows, size_t count, size_t size, struct address address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (compare_addresses((const char *)rows + middle * size, &address) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool same_build(const struct hr_module *a, const struct hr_module *b) {
    if (*a->build_id || *b->build_id)
        return strcmp(a->build_id, b->build_id) == 0;
    return strcmp(a->path, b->path) == 0 && a->file_bytes == b->file_bytes &&
           a->file_time_ns == b->file_time_ns;
}

struct hr_exact_counts *hr_counts_new(const struct hr_profile *reported,
                                      const struct hr_profile *counted) {
    struct hr_exact_counts *counts = g_new(struct hr_exact_counts, 1);
    *counts = (struct hr_exact_counts){counted, g_hash_table_new(g_int64_hash, g_int64_equal)};
    HR_EACH(module, reported, modules)
        HR_EACH(other, counted, modules)
            if (reported == counted ? module == other : same_build(module, other))
                g_hash_table_insert(counts->modules, (gpointer)&module->module, (gpointer)other);
    return counts;
}

void hr_counts_free(struct hr_exact_counts *counts) {
    if (!counts)
        return;
    g_hash_table_unref(counts->modules);
    g_free(counts);
}

const struct hr_module *hr_counts_module(const struct hr_exact_counts *counts, uint64_t module) {
    return counts ? g_hash_table_lookup(counts->modules, &module) : NULL;
}

bool hr_counts_cover(const struct hr_exact_counts *counts, uint64_t module) {
    return hr_counts_module(counts, module) && counts->profile->executions.count;
}

static struct address counted_address(const struct hr_exact_counts *counts, uint64_t module,
                                      uint64_t offset) {
    return (struct address){hr_counts_module(counts, module)->module, offset};
}

static size_t first_execution(const struct hr_exact_counts *counts, struct address address) {
    return lower_bound(counts->profile->executions.rows, counts->profile->executions.count,
                       sizeof(struct hr_execution), address);
}

double hr_counts_times(const struct hr_exact_counts *counts, uint64_t module, uint64_t offset) {
    if (!hr_counts_cover(counts, module))
        return NAN;
    struct address after = counted_address(counts, module, offset + 1);
    size_t next = first_execution(counts, after);
    const struct hr_execution *row = next ? &counts->profile->executions.rows[next - 1] : NULL;
    return row && row->module == after.module && offset - row->offset < (uint64_t)row->size_bytes
               ? (double)row->times
               : 0;
}

double hr_counts_taken(const struct hr_exact_counts *counts, uint64_t module, uint64_t offset,
                       uint64_t target) {
    if (!hr_counts_cover(counts, module))
        return NAN;
    struct address address = counted_address(counts, module, offset);
    const struct hr_jump *rows = counts->profile->jumps.rows;
    size_t count = counts->profile->jumps.count;
    for (size_t row = lower_bound(rows, count, sizeof *rows, address);
         row < count && compare_addresses(&rows[row], &address) == 0; row++)
        if (rows[row].target == target)
            return (double)rows[row].times;
    return 0;
}

struct hr_work_done hr_counts_work(const struct hr_exact_counts *counts, uint64_t module,
                                   uint64_t offset, uint64_t size) {
    if (!hr_counts_cover(counts, module))
        return (struct hr_work_done){NAN, NAN};
    struct hr_work_done done = {0, 0};
    size_t end = first_execution(counts, counted_address(counts, module, offset + size));
    for (size_t i = first_execution(counts, counted_address(counts, module, offset)); i < end;
         i++) {
        const struct hr_execution *row = &counts->profile->executions.rows[i];
        done.instructions += (double)row->times * (double)row->instructions;
        done.flops += (double)row->times * (double)row->flops;
    }
    return done;
}
