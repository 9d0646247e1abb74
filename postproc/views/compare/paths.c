/* The call paths that changed, and the tree for the difference flame graph. */
#include "postproc/analysis/sets/path_changes.h"
#include "postproc/views/compare/views.h"
#include "postproc/views/flames.h"
#include "postproc/views/path_columns.h"

#include <math.h>

enum { TEXT_ROWS = 8 };

struct named_path {
    const struct hr_path_changes *changes;
    size_t index;
};

static const struct hr_difference *difference_of(struct named_path path) {
    return &path.changes->differences[path.index];
}

/* Work comes before waits, which are its symptoms, and then the largest difference. */
static int by_importance(const void *left, const void *right) {
    const struct hr_difference *a = difference_of(*(const struct named_path *)left);
    const struct hr_difference *b = difference_of(*(const struct named_path *)right);
    double a_s = fabs(a->change.difference), b_s = fabs(b->change.difference);
    if (a->part->is_waiting != b->part->is_waiting)
        return a->part->is_waiting - b->part->is_waiting;
    return (a_s < b_s) - (a_s > b_s);
}

/* struct named_path, of one side or with 0 of all. */
static GArray *list_named_paths(const struct hr_comparison *comparison, size_t side) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct named_path));
    for (guint i = 0; i < comparison->path_changes->len; i++) {
        struct named_path path = {comparison->path_changes->pdata[i], 0};
        for (; path.index < path.changes->paths->len; path.index++)
            if (hr_path_at(path.changes->paths, path.index)->explains &&
                (!side || path.changes->side == side))
                g_array_append_val(list, path);
    }
    g_array_sort(list, by_importance);
    return list;
}

static char *describe_path(const struct hr_comparison *comparison, struct named_path path) {
    const struct hr_difference *row = difference_of(path);
    g_autofree char *name = hr_brief_path(path.changes->paths, path.index);
    GString *text = g_string_new("");
    g_string_printf(text, "The %s that %s most in %s", row->part->is_waiting ? "wait" : "path",
                    row->outcome == HR_NO_VERDICT ? "differs" : "changed",
                    comparison->runs[row->side]);
    if (comparison->benchmarks->len > 1)
        g_string_append_printf(text, ", in %s,", row->benchmark->name);
    g_string_append_printf(text, " is %s. It ", name);
    hr_append_change(text, row);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

void hr_name_changed_paths(struct hr_section *table, const struct hr_comparison *comparison,
                           size_t side) {
    g_autoptr(GArray) list = list_named_paths(comparison, side);
    const struct named_path *paths = (void *)list->data;
    double named_s = 0;
    for (guint i = 0; i < list->len; i++) {
        const struct hr_difference *row = difference_of(paths[i]);
        /* The largest wait follows the largest work, unless it is much smaller. */
        if (i > 0 && (!row->part->is_waiting || fabs(row->change.difference) < named_s / 2))
            continue;
        g_autofree char *sentence = describe_path(comparison, paths[i]);
        hr_add_note(table, "%s", sentence);
        named_s = fabs(row->change.difference);
        if (row->part->is_waiting)
            break;
    }
}

static void explain_missing_paths(struct hr_section *table,
                                  const struct hr_comparison *comparison) {
    for (size_t side = 0; side < comparison->side_count; side++)
        for (guint i = 0; i < comparison->benchmarks->len; i++) {
            const struct hr_benchmark *benchmark = comparison->benchmarks->pdata[i];
            const char *reason = hr_no_paths_because(benchmark->repeats[side]);
            if (reason) {
                hr_add_note(table, "No call paths for %s in %s: %s", benchmark->name,
                            comparison->runs[side], reason);
                break;
            }
        }
}

static void add_table(const struct hr_comparison *comparison, const GArray *list,
                      struct hr_document *document) {
    const struct named_path *paths = (void *)list->data;
    g_autofree const struct hr_difference **rows = g_new(const struct hr_difference *, list->len);
    for (guint i = 0; i < list->len; i++)
        rows[i] = difference_of(paths[i]);
    struct hr_section *table = hr_add_table(
        document, "paths", "Call paths that changed",
        "Time with callees, summed over threads. A wait, as in MPI, has a row of its own",
        list->len);
    table->text_rows = TEXT_ROWS;
    HR_ADD_FIELD(table, hr_benchmark_field, paths[row].changes->benchmark->name);
    HR_ADD_PATH_COLUMNS(table, paths[row].changes->paths, paths[row].index);
    HR_ADD_FIELD(table, hr_side_field, comparison->runs[paths[row].changes->side]);
    hr_add_change_columns(table, rows);
    HR_ADD_COLUMN(table, "id", row + 1, "#", HR_KIND_ID, "The path's number in this report",
                  HR_DETAIL);
    hr_flag_column(table, "variability", HR_OPTIONAL);
    if (comparison->side_count == 2)
        hr_flag_column(table, "run", HR_DETAIL);
    if (comparison->benchmarks->len == 1)
        hr_flag_column(table, "benchmark", HR_DETAIL);
    explain_missing_paths(table, comparison);
    if (list->len > 0 || table->notes->len > 0 || comparison->path_changes->len == 0)
        return;
    if (hr_differences_begin(comparison)->outcome == HR_NO_VERDICT)
        hr_add_note(table, "No call path differs by more than two runs of one program may.");
    else
        hr_add_note(table, "No call path changed by more than both the noise and %g%%.",
                    100 * comparison->threshold);
}

static const char *verdict_for_picture(const struct hr_path_changes *changes, size_t index) {
    enum hr_outcome outcome = changes->differences[index].outcome;
    return outcome == HR_NO_VERDICT && hr_path_at(changes->paths, index)->stands_out
               ? "but one run on each side gives no verdict"
               : hr_outcome_names[outcome];
}

static uint32_t frame_for(struct hr_flames *flames, GHashTable *known,
                          const struct hr_program_part *part) {
    void *frame = g_hash_table_lookup(known, part->call.function_key);
    if (!frame) {
        const char *kind = hr_flame_kind(part->call.kind, part->call.category, part->is_waiting);
        struct hr_flame_frame added = {part->name, kind, part->module, NULL, 0, HR_NULL_INTEGER};
        frame = GUINT_TO_POINTER(hr_add_flame_frame(flames, added));
        g_hash_table_insert(known, (void *)part->call.function_key, frame);
    }
    return GPOINTER_TO_UINT(frame);
}

/* Its id in the table, or 0. */
static int64_t id_among(const GArray *named, const struct hr_path_changes *changes, size_t index) {
    const struct named_path *paths = (void *)named->data;
    for (guint i = 0; hr_path_at(changes->paths, index)->explains && i < named->len; i++)
        if (paths[i].changes == changes && paths[i].index == index)
            return i + 1;
    return 0;
}

static void add_tree(struct hr_flames *flames, const struct hr_path_changes *changes,
                     const GArray *named, const char *name) {
    g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
    uint32_t root = hr_add_flame_root(flames, name);
    for (guint i = 0; i < changes->paths->len; i++) {
        const struct hr_shared_path *path = hr_path_at(changes->paths, i);
        if (i > 0)
            hr_add_flame_call(flames, (struct hr_flame_call){root + path->caller,
                                                             frame_for(flames, frames, path->part),
                                                             verdict_for_picture(changes, i),
                                                             id_among(named, changes, i)});
        for (size_t after = 0; after < 2; after++)
            hr_flame_times(flames, root + i)[after] = hr_part_mean(
                changes->benchmark->repeats[after ? changes->side : 0], path->part, HR_PART_SELF_S);
    }
}

static void add_flames(const struct hr_comparison *comparison, const GArray *named,
                       struct hr_document *document) {
    static const char *const series[] = {"before", "after", NULL};
    g_auto(hr_flames) flames = hr_flames_new(series);
    for (guint i = 0; i < comparison->path_changes->len; i++) {
        const struct hr_path_changes *changes = comparison->path_changes->pdata[i];
        if (changes->paths->len > 0)
            add_tree(&flames, changes, named,
                     hr_printed(document, "%s, r0 to %s", changes->benchmark->name,
                                comparison->runs[changes->side]));
    }
    hr_add_flames(&flames, false, "Difference flame graph",
                  "Means over repeats. Choose a box to zoom in, and one above it to zoom out",
                  document);
}

void hr_compare_call_paths(const void *comparison, struct hr_document *document) {
    g_autoptr(GArray) named = list_named_paths(comparison, 0);
    add_table(comparison, named, document);
    add_flames(comparison, named, document);
}
