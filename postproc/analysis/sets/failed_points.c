#include "postproc/analysis/sets/failed_points.h"

/* A run may fail before it has started all of its threads, so what it asked for counts. */
static struct hr_digest layout_asked(const struct hr_digest *run) {
    struct hr_digest asked;
    if (hr_read_sweep_name(run, &asked) || !run->has_profile)
        return asked;
    gint64 threads =
        run->threads_asked > 0 ? (gint64)run->threads_asked * run->ranks : run->threads;
    return (struct hr_digest){.ranks = run->ranks, .threads = (int)MIN(threads, G_MAXINT)};
}

/* The point whose runs asked for this layout, whatever they then ran as. */
static struct hr_point *point_that_asked(const struct hr_study *study,
                                         const struct hr_digest *asked) {
    for (size_t i = 0; i < study->point_count; i++) {
        struct hr_digest own = layout_asked(study->sets[i]->pdata[0]);
        if (own.ranks == asked->ranks &&
            (own.threads == asked->threads || study->points[i].threads == asked->threads))
            return &study->points[i];
    }
    return NULL;
}

static int by_threads(const void *left, const void *right) {
    const struct hr_failed_point *a = left, *b = right;
    return (a->threads > b->threads) - (a->threads < b->threads);
}

GArray *hr_list_failed_points(struct hr_study *study, const GPtrArray *failed_runs) {
    GArray *list = g_array_new(false, false, sizeof(struct hr_failed_point));
    for (guint i = 0; i < failed_runs->len; i++) {
        const struct hr_digest *run = failed_runs->pdata[i];
        struct hr_digest asked = layout_asked(run);
        struct hr_point *point = point_that_asked(study, &asked);
        struct hr_failed_point failed = {asked.threads ? hr_layout_name(&asked) : NULL,
                                         asked.threads, .reason = run->reason};
        if (point) {
            point->failures++;
            failed.layout = point->layout;
            failed.threads = point->threads;
            failed.succeeded = point->repeats->len;
        }
        guint at = 0;
        while (at < list->len &&
               g_array_index(list, struct hr_failed_point, at).layout != failed.layout)
            at++;
        if (at == list->len)
            g_array_append_val(list, failed);
        g_array_index(list, struct hr_failed_point, at).failed++;
    }
    g_array_sort(list, by_threads);
    return list;
}

const struct hr_failed_point *hr_failure_beyond(const struct hr_study *study) {
    for (guint i = 0; i < study->failed_points->len; i++) {
        const struct hr_failed_point *failed =
            &g_array_index(study->failed_points, struct hr_failed_point, i);
        if (failed->threads > hr_last_point(study)->threads)
            return failed;
    }
    return NULL;
}
