#include "postproc/analysis/sets/repeats.h"

#include <math.h>
#include <string.h>

struct hr_series hr_run_series(const GPtrArray *repeats, enum hr_run_figure figure) {
    struct hr_series series = {0};
    for (guint i = 0; i < repeats->len; i++)
        hr_series_add(&series, ((const struct hr_digest *)repeats->pdata[i])->figures[figure]);
    return series;
}

double hr_run_mean(const GPtrArray *repeats, enum hr_run_figure figure) {
    struct hr_series series = hr_run_series(repeats, figure);
    return hr_series_mean(&series);
}

double hr_run_geometric_mean(const GPtrArray *repeats, enum hr_run_figure figure) {
    double logarithms = 0;
    for (guint i = 0; i < repeats->len; i++)
        logarithms += log(((const struct hr_digest *)repeats->pdata[i])->figures[figure]);
    return repeats->len ? exp(logarithms / repeats->len) : NAN;
}

struct hr_series hr_part_series(const GPtrArray *repeats, const struct hr_program_part *part,
                                enum hr_part_figure figure) {
    struct hr_series series = {0};
    for (guint i = 0; i < repeats->len; i++) {
        GHashTable *parts = ((const struct hr_digest *)repeats->pdata[i])->parts[part->kind];
        const struct hr_program_part *own = parts ? g_hash_table_lookup(parts, part->key) : NULL;
        if (own)
            hr_series_add(&series, own->figures[figure]);
        else if (parts && figure <= HR_PART_CRITICAL_S)
            hr_series_add(&series, 0);
    }
    return series;
}

double hr_part_mean(const GPtrArray *repeats, const struct hr_program_part *part,
                    enum hr_part_figure figure) {
    struct hr_series series = hr_part_series(repeats, part, figure);
    return hr_series_mean(&series);
}

double hr_part_sample_s(const GPtrArray *repeats, const struct hr_program_part *part) {
    double mean_s =
        hr_part_mean(repeats, part, HR_PART_CPU_S) / hr_part_mean(repeats, part, HR_PART_SAMPLES);
    return mean_s > 0 ? fmax(mean_s, hr_run_mean(repeats, HR_RUN_SAMPLE_WEIGHT_S)) : mean_s;
}

const struct hr_program_part *hr_find_part(const GPtrArray *repeats,
                                           const struct hr_program_part *part) {
    const struct hr_program_part *found = NULL;
    for (guint i = 0; !found && i < repeats->len; i++) {
        GHashTable *parts = ((const struct hr_digest *)repeats->pdata[i])->parts[part->kind];
        found = parts ? g_hash_table_lookup(parts, part->key) : NULL;
    }
    return found;
}

static int by_name(const void *left, const void *right) {
    const struct hr_program_part *a = *(void *const *)left, *b = *(void *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->key, b->key);
}

static void list_new_parts(GHashTable *parts, GHashTable *seen, GPtrArray *list) {
    GHashTableIter iterator;
    void *key, *part;
    g_hash_table_iter_init(&iterator, parts);
    while (g_hash_table_iter_next(&iterator, &key, &part))
        if (g_hash_table_add(seen, key))
            g_ptr_array_add(list, part);
}

GPtrArray *hr_list_parts(GPtrArray *const *sets, size_t count, enum hr_part_kind kind) {
    GPtrArray *list = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t set = 0; set < count; set++)
        for (guint i = 0; i < sets[set]->len; i++) {
            const struct hr_digest *digest = sets[set]->pdata[i];
            if (digest->parts[kind])
                list_new_parts(digest->parts[kind], seen, list);
        }
    g_ptr_array_sort(list, by_name);
    return list;
}

static int by_elapsed(const void *left, const void *right) {
    const struct hr_digest *a = *(void *const *)left, *b = *(void *const *)right;
    double x = a->figures[HR_RUN_ELAPSED_S], y = b->figures[HR_RUN_ELAPSED_S];
    return (x > y) - (x < y);
}

const struct hr_digest *hr_typical_run(const GPtrArray *repeats) {
    if (!repeats->len)
        return NULL;
    g_autofree void **sorted = g_memdup2(repeats->pdata, repeats->len * sizeof *sorted);
    qsort(sorted, repeats->len, sizeof *sorted, by_elapsed);
    return sorted[(repeats->len - 1) / 2];
}

struct hr_run_model *hr_load_typical_run(const GPtrArray *repeats) {
    const struct hr_digest *typical = hr_typical_run(repeats);
    struct hr_error ignored; /* It was read a moment ago. */
    return typical ? hr_load_with_counts(typical->path, typical->counts,
                                         typical->inlining == HR_INLINING_MERGED, &ignored)
                   : NULL;
}

bool hr_repeats_differ(const GPtrArray *repeats, size_t member_offset) {
    for (guint i = 1; i < repeats->len; i++)
        if (G_STRUCT_MEMBER(const char *, repeats->pdata[i], member_offset) !=
            G_STRUCT_MEMBER(const char *, repeats->pdata[0], member_offset))
            return true;
    return false;
}
