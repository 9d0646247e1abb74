#include "postproc/analysis/sets/paths.h"

#include "postproc/util/names.h"
#include "postproc/util/namesakes.h"

#include <math.h>

/* A path has changed as a whole if this much of it changed at much its own rate, and no one callee
 * has this much of the difference. Rates within this factor are much the same. */
#define NEARLY_ALL 0.8
#define SIMILAR_RATE 2

enum { BRIEF_FRAMES = 4, NEAREST_CALLERS = 2 };

static int by_depth(const void *left, const void *right) {
    const struct hr_program_part *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->call.depth > b->call.depth) - (a->call.depth < b->call.depth);
}

GArray *hr_share_paths(GPtrArray *const *sets, size_t count) {
    g_autoptr(GPtrArray) parts = hr_list_parts(sets, count, HR_CALL_PATH);
    g_ptr_array_sort(parts, by_depth);
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    GArray *paths = g_array_new(false, false, sizeof(struct hr_shared_path));
    for (guint i = 0; i < parts->len; i++) {
        struct hr_shared_path path = {.part = parts->pdata[i]};
        path.caller = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, path.part->call.caller_key));
        g_hash_table_insert(indexes, (void *)path.part->key, GUINT_TO_POINTER(i));
        g_array_append_val(paths, path);
    }
    return paths;
}

const char *hr_no_paths_because(const GPtrArray *repeats) {
    const char *reason = NULL;
    for (guint i = 0; i < repeats->len; i++) {
        reason = ((const struct hr_digest *)repeats->pdata[i])->no_paths_because;
        if (!reason)
            break;
    }
    return reason;
}

/* What a path's callees say about its difference. */
struct evidence {
    double explained_s; /* By paths below it that are named. */
    double largest;     /* The largest share of the difference that one callee has. */
    double alike_s;     /* The time before of the callees that changed at its own rate. */
    bool is_whole;
};

static double difference_of(const struct hr_shared_path *path) {
    return path->after_s - path->before_s;
}

static void judge(struct hr_shared_path *path, struct evidence *own) {
    bool is_new_or_gone = path->before_s == 0 || path->after_s == 0;
    own->is_whole = path->stands_out &&
                    (is_new_or_gone ||
                     (own->largest < NEARLY_ALL && own->alike_s >= NEARLY_ALL * path->before_s));
    path->explains =
        own->is_whole || (path->stands_out && own->explained_s / difference_of(path) < 0.5);
    if (path->explains)
        own->explained_s = difference_of(path);
}

static void tell_caller(const struct hr_shared_path *path, const struct evidence *own,
                        const struct hr_shared_path *caller, struct evidence *callers) {
    double share = difference_of(path) / difference_of(caller);
    double rate = share * caller->before_s / path->before_s;
    callers->explained_s += own->explained_s;
    callers->largest = fmax(callers->largest, share);
    if (rate > 1.0 / SIMILAR_RATE && rate < SIMILAR_RATE)
        callers->alike_s += path->before_s;
}

void hr_find_explaining_paths(GArray *paths) {
    g_autofree struct evidence *evidence = g_new0(struct evidence, paths->len);
    for (guint i = paths->len; i-- > 1;) {
        struct hr_shared_path *path = hr_path_at(paths, i);
        judge(path, &evidence[i]);
        if (!path->part->is_waiting)
            tell_caller(path, &evidence[i], hr_path_at(paths, path->caller),
                        &evidence[path->caller]);
    }
    for (guint i = 1; i < paths->len; i++) {
        struct hr_shared_path *path = hr_path_at(paths, i);
        if (evidence[path->caller].is_whole && !path->part->is_waiting) {
            evidence[i].is_whole = true;
            path->explains = false;
        }
    }
}

char *hr_whole_path(const GArray *paths, size_t index) {
    GString *text = g_string_new(hr_path_at(paths, index)->part->name);
    while ((index = hr_path_at(paths, index)->caller))
        g_string_prepend(g_string_prepend_c(text, ';'), hr_path_at(paths, index)->part->name);
    return g_string_free(text, false);
}

/* Of the path's last function, among the others that its caller calls. */
static char *brief_name_of(const GArray *paths, size_t index) {
    const struct hr_shared_path *path = hr_path_at(paths, index);
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    g_autoptr(GPtrArray) brief = g_ptr_array_new_with_free_func(g_free);
    guint own = 0;
    for (guint i = 1; i < paths->len; i++) {
        const struct hr_shared_path *other = hr_path_at(paths, i);
        if (other->caller != path->caller)
            continue;
        own = i == index ? whole->len : own;
        g_ptr_array_add(whole, (void *)other->part->name);
        g_ptr_array_add(brief, hr_brief_name(other->part->name));
    }
    hr_mark_namesakes((char **)brief->pdata, (const char *const *)whole->pdata, whole->len);
    return g_ptr_array_steal_index_fast(brief, own);
}

/* The path's last functions, with "…" for any before them. The root has none. */
static char *last_functions(const GArray *paths, size_t index, size_t most) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, true);
    for (; index && names->len < most; index = hr_path_at(paths, index)->caller)
        g_ptr_array_insert(names, 0, brief_name_of(paths, index));
    if (index)
        g_ptr_array_insert(names, 0, g_strdup("…"));
    return names->len ? g_strjoinv(" > ", (char **)names->pdata) : NULL;
}

char *hr_brief_path(const GArray *paths, size_t index) {
    return last_functions(paths, index, BRIEF_FRAMES);
}

char *hr_nearest_callers(const GArray *paths, size_t index) {
    return last_functions(paths, hr_path_at(paths, index)->caller, NEAREST_CALLERS);
}
