#include "postproc/views/flames.h"

#include "postproc/util/names.h"
#include "postproc/util/namesakes.h"
#include "postproc/views/function_id.h"

#include <math.h>
#include <string.h>

/* What a page may spend on the two tables, and about what their parts take as JSON. */
enum { PAGE_BYTES = 1 << 20, FRAME_BYTES = 90, CALL_BYTES = 45, VALUE_BYTES = 14 };

struct hr_flames hr_flames_new(const char *const *series) {
    return (struct hr_flames){.series = series,
                              .series_count = g_strv_length((char **)series),
                              .frames = g_array_new(FALSE, FALSE, sizeof(struct hr_flame_frame)),
                              .calls = g_array_new(FALSE, FALSE, sizeof(struct hr_flame_call)),
                              .self_s = g_array_new(FALSE, TRUE, sizeof(double))};
}

void hr_flames_clear(struct hr_flames *flames) {
    g_array_unref(flames->frames);
    g_array_unref(flames->calls);
    g_array_unref(flames->self_s);
}

uint32_t hr_add_flame_frame(struct hr_flames *flames, struct hr_flame_frame frame) {
    return g_array_append_val(flames->frames, frame)->len - 1;
}

uint32_t hr_add_flame_call(struct hr_flames *flames, struct hr_flame_call call) {
    g_array_set_size(flames->self_s, flames->self_s->len + flames->series_count);
    return g_array_append_val(flames->calls, call)->len - 1;
}

static uint32_t add_marker(struct hr_flames *flames, const char *name, const char *kind) {
    return hr_add_flame_frame(flames,
                              (struct hr_flame_frame){name, kind, .function_id = HR_NULL_INTEGER});
}

uint32_t hr_add_flame_root(struct hr_flames *flames, const char *name) {
    return hr_add_flame_call(flames,
                             (struct hr_flame_call){.caller = flames->calls->len,
                                                    .frame = add_marker(flames, name, "root")});
}

const char *hr_flame_kind(enum hr_callee_kind kind, enum hr_category category, bool waits) {
    if (waits)
        return kind == HR_CALLEE_MPI ? "mpi" : "wait";
    if (kind == HR_CALLEE_CUT)
        return "cut";
    if (kind == HR_CALLEE_RARE || kind == HR_CALLEE_CYCLE)
        return "rest";
    return category == HR_CATEGORY_USER ? "user" : "library";
}

static const struct hr_flame_call *call_at(const struct hr_flames *flames, uint32_t call) {
    return &g_array_index(flames->calls, struct hr_flame_call, call);
}

static const struct hr_flame_frame *frame_at(const struct hr_flames *flames, uint32_t frame) {
    return &g_array_index(flames->frames, struct hr_flame_frame, frame);
}

/* A call with its callees. */
struct branch {
    double share;  /* Of its tree, in the series where that is most. Never above its caller's. */
    size_t values; /* Series in which it has time. */
    bool is_kept;
    uint32_t rest; /* The call that sums those of its callees that are not kept, or 0. */
};

static struct branch *measure_branches(const struct hr_flames *flames) {
    uint32_t count = flames->calls->len;
    struct branch *branches = g_new0(struct branch, count);
    g_autofree double *inclusive_s = g_new(double, count), *tree_s = g_new(double, count);
    for (size_t series = 0; series < flames->series_count; series++) {
        for (uint32_t call = 0; call < count; call++)
            inclusive_s[call] = hr_flame_times(flames, call)[series];
        for (uint32_t call = count; call-- > 0;)
            if (call_at(flames, call)->caller != call)
                inclusive_s[call_at(flames, call)->caller] += inclusive_s[call];
        for (uint32_t call = 0; call < count; call++) {
            uint32_t caller = call_at(flames, call)->caller;
            tree_s[call] = caller == call ? inclusive_s[call] : tree_s[caller];
            branches[call].share = fmax(branches[call].share, inclusive_s[call] / tree_s[call]);
            branches[call].values += inclusive_s[call] > 0;
        }
    }
    return branches;
}

static int by_falling_share(const void *left, const void *right, void *data) {
    const struct branch *branches = data;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (branches[a].share < branches[b].share) - (branches[a].share > branches[b].share);
}

static size_t frame_bytes(const struct hr_flame_frame *frame) {
    return FRAME_BYTES + strlen(frame->name) + (frame->file ? strlen(frame->file) : 0);
}

/* The sort is stable, so a caller is kept before its callees. */
static void keep_largest(const struct hr_flames *flames, struct branch *branches, size_t budget) {
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t call = 0; call < flames->calls->len; call++)
        if (branches[call].share > 0)
            g_array_append_val(order, call);
    g_array_sort_with_data(order, by_falling_share, branches);
    g_autofree bool *is_paid_for = g_new0(bool, flames->frames->len);
    size_t bytes = 0;
    for (guint i = 0; i < order->len && bytes < budget; i++) {
        uint32_t call = g_array_index(order, uint32_t, i), frame = call_at(flames, call)->frame;
        bytes += CALL_BYTES + VALUE_BYTES * branches[call].values +
                 (is_paid_for[frame] ? 0 : frame_bytes(frame_at(flames, frame)));
        branches[call].is_kept = is_paid_for[frame] = true;
    }
}

/* Adds a call under each kept one whose callees are not all kept, with the time of those. */
static void sum_the_rest(struct hr_flames *flames, struct branch *branches) {
    uint32_t count = flames->calls->len, frame = add_marker(flames, "[small calls]", "rest");
    for (uint32_t call = 0; call < count; call++) {
        uint32_t caller = call_at(flames, call)->caller;
        if (branches[call].is_kept || branches[call].share == 0 || caller == call)
            continue;
        if (!branches[caller].rest && !branches[caller].is_kept)
            continue;
        if (!branches[caller].rest)
            branches[caller].rest =
                hr_add_flame_call(flames, (struct hr_flame_call){.caller = caller, .frame = frame});
        branches[call].rest = branches[caller].rest;
        for (size_t series = 0; series < flames->series_count; series++)
            hr_flame_times(flames, branches[call].rest)[series] +=
                hr_flame_times(flames, call)[series];
    }
}

struct listed_call {
    uint32_t call, depth;
};

/* The kept calls and the sums of the rest, as struct listed_call, depth first. */
static GArray *list_calls(struct hr_flames *flames, bool whole) {
    uint32_t given = flames->calls->len;
    g_autofree struct branch *branches = measure_branches(flames);
    keep_largest(flames, branches, whole ? SIZE_MAX : PAGE_BYTES);
    sum_the_rest(flames, branches);

    /* Going backwards gives each branch's number of rows, and going forwards then its place. */
    g_autofree struct {
        uint32_t rows, next_free, depth;
    } *spans = g_malloc0_n(flames->calls->len, sizeof *spans);
    for (uint32_t call = flames->calls->len; call-- > 0;) {
        spans[call].rows += call >= given || branches[call].is_kept;
        if (call_at(flames, call)->caller != call)
            spans[call_at(flames, call)->caller].rows += spans[call].rows;
    }
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct listed_call));
    for (uint32_t call = 0; call < flames->calls->len; call++) {
        uint32_t caller = call_at(flames, call)->caller, row = list->len;
        if (spans[call].rows == 0)
            continue;
        if (caller == call) {
            g_array_set_size(list, row + spans[call].rows);
        } else {
            row = spans[caller].next_free;
            spans[caller].next_free += spans[call].rows;
            spans[call].depth = spans[caller].depth + 1;
        }
        spans[call].next_free = row + 1;
        g_array_index(list, struct listed_call, row) =
            (struct listed_call){call, spans[call].depth};
    }
    return list;
}

static struct hr_items own_times(const struct hr_flames *flames, uint32_t call,
                                 struct hr_document *document) {
    struct hr_items items = {0};
    for (size_t series = 0; series < flames->series_count; series++) {
        double microseconds = round(hr_flame_times(flames, call)[series] * 1e6);
        if (microseconds > 0)
            hr_add_item(document, &items, flames->series[series], microseconds / 1e6);
    }
    return items;
}

static struct hr_section *add_hidden_table(struct hr_document *document, const char *key,
                                           const char *title, const char *help, size_t rows) {
    struct hr_section *table = hr_add_table(document, key, title, help, rows);
    table->data_only = table->text_only = table->abridging.never = true;
    return table;
}

/* Null where it is the same as the whole name. */
static void add_brief_names(struct hr_section *table, const struct hr_flame_frame **frames) {
    size_t count = hr_row_count(table);
    g_autofree const char **whole = g_new(const char *, count);
    g_auto(GStrv) brief = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        whole[i] = frames[i]->name;
        brief[i] = hr_brief_name(whole[i]);
    }
    hr_mark_namesakes(brief, whole, count);
    HR_ADD_COLUMN(
        table, "brief_name",
        g_str_equal(brief[row], whole[row]) ? NULL : hr_printed(table->document, "%s", brief[row]),
        "In brief", HR_KIND_TEXT, "For a narrow box", 0);
}

static void add_frame_columns(struct hr_section *table, const struct hr_flame_frame **frames) {
    HR_ADD_COLUMN(table, "name", frames[row]->name, "Function", HR_KIND_TEXT, "Its name", 0);
    add_brief_names(table, frames);
    HR_ADD_COLUMN(table, "kind", frames[row]->kind, "Kind", HR_KIND_TEXT,
                  "root, user, library, mpi, wait, cut or rest", 0);
    HR_ADD_COLUMN(table, "module", frames[row]->module, "Module", HR_KIND_TEXT,
                  "The executable or library that holds it", 0);
    HR_ADD_COLUMN(table, "file", frames[row]->file, "File", HR_KIND_TEXT, "Where it is defined", 0);
    HR_ADD_COLUMN(table, "line", hr_positive(frames[row]->line), "Line", HR_KIND_ID,
                  "Where it is defined", 0);
    HR_ADD_FIELD(table, hr_function_id_field, frames[row]->function_id);
}

struct hr_section *hr_add_flames(struct hr_flames *flames, bool whole, const char *title,
                                 const char *help, struct hr_document *document) {
    g_autoptr(GArray) list = list_calls(flames, whole);
    const struct listed_call *calls = (void *)list->data;
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    g_autofree uint32_t *row_after = g_new0(uint32_t, flames->frames->len); /* 0 if unused. */
    for (guint i = 0; i < list->len; i++) {
        uint32_t frame = call_at(flames, calls[i].call)->frame;
        if (!row_after[frame]) {
            g_ptr_array_add(used, (void *)frame_at(flames, frame));
            row_after[frame] = used->len;
        }
    }
    struct hr_section *frames = add_hidden_table(document, "flames", title, help, used->len);
    add_frame_columns(frames, (void *)used->pdata);
    struct hr_section *paths = add_hidden_table(document, "flame_paths", title, help, list->len);
    HR_ADD_COLUMN(paths, "depth", calls[row].depth, "Depth", HR_KIND_DEPTH, "0 for a root", 0);
    HR_ADD_COLUMN(paths, "frame", row_after[call_at(flames, calls[row].call)->frame] - 1, "Frame",
                  HR_KIND_ID, "A row of the table of frames", 0);
    HR_ADD_COLUMN(paths, "verdict", call_at(flames, calls[row].call)->verdict, "Verdict",
                  HR_KIND_TEXT, "On its change", 0);
    HR_ADD_COLUMN(paths, "path", hr_positive(call_at(flames, calls[row].call)->path), "Path",
                  HR_KIND_ID, "Its row among the paths that changed", 0);
    HR_ADD_COLUMN(paths, "self_s", own_times(flames, calls[row].call, document), "Own time",
                  HR_KIND_SECONDS, "Without callees, in each series", HR_MAP);
    if (row_after[flames->frames->len - 1])
        hr_add_note(frames, "To keep the page small, the shortest paths are summed as [small "
                            "calls] under their callers.");
    return frames;
}
