#include "postproc/launch/sweep/plan.h"

#include <string.h>

bool hr_parse_count(const char *option, const char *text, int *count, struct hr_error *error) {
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    gint64 value;
    if (!g_ascii_string_to_signed(trimmed, 10, 1, HR_MAX_COUNT, &value, NULL))
        return hr_fail(error, "%s: \"%s\" is not a whole number from 1 to %d", option, text,
                       HR_MAX_COUNT);
    *count = (int)value;
    return true;
}

static bool add_range(const char *option, const char *item, GArray *counts,
                      struct hr_error *error) {
    const char *dash = strchr(item + 1, '-');
    g_autofree char *first_text = dash ? g_strndup(item, dash - item) : g_strdup(item);
    int first = 0, last = 0;
    if (!hr_parse_count(option, first_text, &first, error) ||
        !hr_parse_count(option, dash ? dash + 1 : item, &last, error))
        return false;
    if (last < first)
        return hr_fail(error, "%s: the range %s runs backwards", option, item);
    if (counts->len + (last - first) >= HR_MAX_LAYOUTS)
        return hr_fail(error, "%s: more than %d counts", option, HR_MAX_LAYOUTS);
    for (int count = first; count <= last; count++)
        g_array_append_val(counts, count);
    return true;
}

GArray *hr_parse_counts(const char *option, const char *text, struct hr_error *error) {
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(int));
    g_auto(GStrv) items = g_strsplit_set(text, ",; \t\r\n", -1);
    for (char **item = items; *item; item++)
        if (**item && !add_range(option, *item, counts, error))
            return NULL;
    if (counts->len)
        return g_steal_pointer(&counts);
    hr_fail(error, "%s needs counts, as in 1,2,4 or 1-8", option);
    return NULL;
}

static bool add_layout(GArray *layouts, int ranks, int threads, struct hr_error *error) {
    struct hr_job_layout layout = {ranks, threads};
    if ((gint64)ranks * threads > HR_MAX_COUNT)
        return hr_fail(error, "%d ranks of %d threads are more than %d in all", ranks, threads,
                       HR_MAX_COUNT);
    for (guint i = 0; i < layouts->len; i++)
        if (!memcmp(&g_array_index(layouts, struct hr_job_layout, i), &layout, sizeof layout))
            return true;
    if (layouts->len == HR_MAX_LAYOUTS)
        return hr_fail(error, "a sweep has at most %d layouts", HR_MAX_LAYOUTS);
    g_array_append_val(layouts, layout);
    return true;
}

static bool add_grid(GArray *layouts, const char *ranks_text, const char *threads_text,
                     struct hr_error *error) {
    const char *inherited = g_getenv("OMP_NUM_THREADS");
    g_autofree char *outermost =
        inherited && *inherited ? g_strndup(inherited, strcspn(inherited, ",")) : g_strdup("1");
    g_autoptr(GArray) ranks = hr_parse_counts("--ranks", ranks_text ? ranks_text : "1", error);
    if (!ranks)
        return false;
    g_autoptr(GArray) threads = threads_text ? hr_parse_counts("--threads", threads_text, error)
                                             : hr_parse_counts("OMP_NUM_THREADS", outermost, error);
    if (!threads)
        return false;
    for (guint r = 0; r < ranks->len; r++)
        for (guint t = 0; t < threads->len; t++)
            if (!add_layout(layouts, g_array_index(ranks, int, r), g_array_index(threads, int, t),
                            error))
                return false;
    return true;
}

static bool add_divisions(GArray *layouts, const char *ranks, const char *threads,
                          const char *cores_text, struct hr_error *error) {
    int cores = 0;
    if (!hr_parse_count("--cores", cores_text, &cores, error))
        return false;
    if (ranks && threads)
        return hr_fail(error, "with --cores, give --ranks or --threads: the other follows from it");
    if (!ranks && !threads) {
        for (int count = 1; count <= cores; count++)
            if (cores % count == 0 && !add_layout(layouts, cores / count, count, error))
                return false;
        return true;
    }
    const char *option = ranks ? "--ranks" : "--threads";
    g_autoptr(GArray) counts = hr_parse_counts(option, ranks ? ranks : threads, error);
    for (guint i = 0; counts && i < counts->len; i++) {
        int count = g_array_index(counts, int, i), other = cores / count;
        if (cores % count)
            return hr_fail(error, "%s: %d does not divide %d cores", option, count, cores);
        if (!add_layout(layouts, ranks ? count : other, ranks ? other : count, error))
            return false;
    }
    return counts != NULL;
}

static int by_cores(const void *left, const void *right) {
    const struct hr_job_layout *a = left, *b = right;
    int difference = a->ranks * a->threads - b->ranks * b->threads;
    return difference ? difference : a->threads - b->threads;
}

GArray *hr_plan_layouts(const char *ranks, const char *threads, const char *cores,
                        struct hr_error *error) {
    g_autoptr(GArray) layouts = g_array_new(false, false, sizeof(struct hr_job_layout));
    if (!(cores ? add_divisions(layouts, ranks, threads, cores, error)
                : add_grid(layouts, ranks, threads, error)))
        return NULL;
    g_array_sort(layouts, by_cores);
    return g_steal_pointer(&layouts);
}
