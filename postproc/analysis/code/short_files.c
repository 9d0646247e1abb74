#include "postproc/analysis/code/short_files.h"

#include "postproc/util/paths.h"

/* The next longer end of the path that starts at a folder, or at last the path itself. */
static const char *with_folder(const char *path, const char *end) {
    for (end--; end > path && end[-1] != '/';)
        end--;
    return end;
}

static void count_ends(GHashTable *counts, GHashTable *seen, const char *path) {
    if (!*path || !g_hash_table_add(seen, (char *)path))
        return;
    for (const char *end = hr_file_name(path); end > path; end = with_folder(path, end)) {
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, end));
        g_hash_table_insert(counts, (char *)end, GUINT_TO_POINTER(count + 1));
    }
}

/* From each end of a path to the number of files that have it. */
static void *new_counts(const struct hr_run_model *run) {
    GHashTable *counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    HR_EACH(location, &run->profile, locations)
        count_ends(counts, seen, location->file);
    HR_EACH(call, &run->profile, inlined_calls)
        count_ends(counts, seen, call->file);
    return counts;
}

static void free_counts(void *counts) { g_hash_table_unref(counts); }

const char *hr_short_file(const struct hr_run_model *run, const char *path) {
    GHashTable *counts = (GHashTable *)hr_run_cached(run, "short files", new_counts, free_counts);
    const char *end = hr_file_name(path);
    while (end > path && GPOINTER_TO_UINT(g_hash_table_lookup(counts, end)) > 1)
        end = with_folder(path, end);
    return end;
}
