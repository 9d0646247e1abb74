#include "postproc/analysis/code/lines.h"

#include "postproc/analysis/run/place.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/util/sums.h"

static guint hash_line(const void *key) {
    const struct hr_line_time *line = key;
    return g_direct_hash(line->routine) + 31 * g_direct_hash(line->callee) + 8191U * line->line;
}

static gboolean is_same_line(const void *left, const void *right) {
    const struct hr_line_time *a = left, *b = right;
    return a->routine == b->routine && a->callee == b->callee && a->line == b->line &&
           strcmp(a->file, b->file) == 0;
}

static void add_time(GHashTable *lines, const struct hr_line_time *key, int64_t samples,
                     double cpu_s) {
    struct hr_line_time *line = g_hash_table_lookup(lines, key);
    if (!line)
        g_hash_table_add(lines, line = g_memdup2(key, sizeof *key));
    line->samples = hr_saturating_add(line->samples, samples);
    line->cpu_s += cpu_s;
}

static int compare_routines(const struct hr_routine *a, const struct hr_routine *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static int compare_lines(const void *left, const void *right) {
    const struct hr_line_time *a = left, *b = right;
    if (a->cpu_s != b->cpu_s)
        return a->cpu_s > b->cpu_s ? -1 : 1;
    if (a->routine != b->routine)
        return compare_routines(a->routine, b->routine);
    if (a->callee != b->callee)
        return compare_routines(a->callee, b->callee);
    return a->line != b->line ? (a->line < b->line ? -1 : 1) : strcmp(a->file, b->file);
}

static GArray *by_falling_time(GHashTable *lines) {
    GArray *sorted = g_array_new(false, false, sizeof(struct hr_line_time));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lines);
    for (void *line = NULL; g_hash_table_iter_next(&iterator, &line, NULL);)
        g_array_append_vals(sorted, line, 1);
    g_array_sort(sorted, compare_lines);
    return sorted;
}

GArray *hr_hot_lines(const struct hr_functions *functions) {
    const struct hr_profile *profile = functions->catalogue->profile;
    g_autoptr(GHashTable) lines = g_hash_table_new_full(hash_line, is_same_line, g_free, NULL);
    HR_EACH(location, profile, locations) {
        struct hr_location_time time = functions->locations[location - profile->locations.rows];
        if (time.exact_s <= 0 || location->line <= 0)
            continue;
        struct hr_line_time key = {
            .routine = hr_routine_of(functions->catalogue, location->module, location),
            .file = location->file,
            .line = location->line};
        add_time(lines, &key, time.exact_samples, time.exact_s);
    }
    return by_falling_time(lines);
}

GArray *hr_library_callers(const struct hr_run_model *run) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(hash_line, is_same_line, g_free, NULL);
    uint64_t skipped_module = 0; /* Most samples lie in one module of user code. */
    HR_SCAN(sample, run, samples) {
        if (sample->state != HR_USEFUL || sample->module == skipped_module)
            continue;
        enum hr_category category = hr_library_at(catalogue, sample->module)->category;
        if (category == HR_CATEGORY_USER || category == HR_CATEGORY_OTHER) {
            skipped_module = sample->module;
            continue;
        }
        struct hr_line_time key = {
            .file = "", .callee = hr_routine_at(catalogue, sample->module, sample->offset)};
        const struct hr_location *call =
            hr_catalogue_location(catalogue, sample->caller_module, sample->caller_offset);
        if (call) {
            struct hr_location site = hr_outside_headers(catalogue->profile, call);
            key.routine = hr_routine_of(catalogue, site.module, &site);
            key.file = site.file;
            key.line = site.line;
        }
        add_time(lines, &key, sample->samples, sample->cpu_s);
    }
    return by_falling_time(lines);
}
