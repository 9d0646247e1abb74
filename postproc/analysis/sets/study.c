#include "postproc/analysis/sets/study.h"

#include "postproc/analysis/sets/failed_points.h"

#include <stdlib.h>

static int by_layout(const void *left, const void *right) {
    const struct hr_digest *a = *(void *const *)left, *b = *(void *const *)right;
    return a->threads != b->threads ? a->threads - b->threads : b->ranks - a->ranks;
}

/* The time of a failed run is that of some unknown part of its work. */
static GPtrArray *usable_runs(struct hr_collection *collection, GPtrArray *failed) {
    GPtrArray *runs = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < collection->digests->len; i++) {
        struct hr_digest *digest = collection->digests->pdata[i];
        if (!g_hash_table_add(seen, g_canonicalize_filename(digest->path, NULL)))
            continue;
        if (digest->failure) {
            g_autofree char *reason = g_strconcat(digest->failure, ": ", digest->reason, NULL);
            hr_skip(collection, digest->path, reason);
            g_ptr_array_add(failed, digest);
        } else {
            g_ptr_array_add(runs, digest);
        }
    }
    g_ptr_array_sort(runs, by_layout);
    return runs;
}

static void group_runs(struct hr_study *study) {
    GPtrArray *runs = study->runs;
    study->points = g_new0(struct hr_point, runs->len);
    study->sets = g_new0(GPtrArray *, runs->len);
    study->layouts = g_new0(const char *, runs->len + 1);
    for (guint i = 0; i < runs->len; i++) {
        struct hr_digest *run = runs->pdata[i];
        if (i == 0 || by_layout(&runs->pdata[i - 1], &runs->pdata[i])) {
            size_t next = study->point_count++;
            study->layouts[next] = hr_layout_name(run);
            study->sets[next] = g_ptr_array_new();
            study->points[next] = (struct hr_point){
                .layout = study->layouts[next],
                .ranks = run->ranks,
                .threads = run->threads,
                .p = (double)run->threads / ((struct hr_digest *)runs->pdata[0])->threads,
                .repeats = study->sets[next]};
        }
        g_ptr_array_add(hr_last_point(study)->repeats, run);
    }
}

static void measure_points(struct hr_study *study) {
    struct hr_point *end = study->points + study->point_count;
    for (struct hr_point *point = study->points; point < end; point++) {
        point->elapsed = hr_run_series(point->repeats, HR_RUN_ELAPSED_S);
        point->work = study->weak ? point->p : 1;
        point->speedup = hr_speedup_at(study, point->threads, point->elapsed.mean);
        point->efficiency = point->speedup / point->p;
    }
    for (struct hr_point *point = study->points; point < end; point++)
        for (const struct hr_point *other = study->points; other < end; other++)
            if (other->threads == point->threads &&
                (!point->fastest || other->elapsed.mean < point->fastest->elapsed.mean))
                point->fastest = other;
}

static void fit_laws(struct hr_study *study) {
    struct hr_timing *timings = g_new0(struct hr_timing, study->point_count);
    for (size_t i = 0; i < study->point_count; i++) {
        const struct hr_point *point = &study->points[i];
        if (point->fastest != point)
            continue;
        struct hr_timing *timing = &timings[study->thread_counts++];
        timing->p = point->p;
        for (guint run = 0; run < point->repeats->len; run++) {
            const struct hr_digest *digest = point->repeats->pdata[run];
            hr_series_add(&timing->time, digest->figures[HR_RUN_ELAPSED_S] / point->work);
        }
    }
    for (enum hr_law law = HR_AMDAHL; law <= HR_USL && !hr_work_is_in_doubt(study); law++) {
        struct hr_fit *fit = &study->fits[study->fit_count];
        if (!hr_fit_law(law, timings, study->thread_counts, fit))
            break;
        study->fit_count++;
        /* A further term always fits better, so it counts only if its interval excludes 0. */
        if (law == HR_AMDAHL || fit->coherency.low > 1e-9)
            study->preferred = fit;
    }
    g_free(timings);
}

bool hr_study_build(struct hr_study *study, struct hr_collection *collection,
                    struct hr_error *error) {
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    study->runs = usable_runs(collection, failed);
    if (!study->runs->len) {
        const struct hr_digest *first = collection->digests->pdata[0];
        return hr_fail(error, "no run succeeded; %s %s: %s", first->path, first->failure,
                       first->reason);
    }
    group_runs(study);
    study->failed_points = hr_list_failed_points(study, failed);
    study->work = hr_judge_work(study->points, study->point_count);
    study->weak = study->said == HR_SCALING_WEAK ||
                  (study->said == HR_SCALING_UNSAID && study->work.kind == HR_WORK_GROWS);
    measure_points(study);
    fit_laws(study);
    return true;
}

void hr_study_clear(struct hr_study *study) {
    for (size_t i = 0; i < study->point_count; i++)
        g_ptr_array_unref(study->sets[i]);
    g_free(study->points);
    g_free(study->sets);
    g_free(study->layouts);
    g_clear_pointer(&study->failed_points, g_array_unref);
    g_clear_pointer(&study->runs, g_ptr_array_unref);
    g_clear_pointer(&study->predicted_threads, g_array_unref);
}

struct hr_estimate hr_predict_elapsed(const struct hr_study *study, const struct hr_fit *fit,
                                      double threads) {
    double p = threads / study->points[0].threads, work = study->weak ? p : 1;
    struct hr_estimate time = hr_fit_time(fit, p);
    return (struct hr_estimate){time.value * work, time.low * work, time.high * work};
}

double hr_speedup_at(const struct hr_study *study, double threads, double elapsed_s) {
    const struct hr_point *first = &study->points[0];
    return (study->weak ? threads / first->threads : 1) * first->elapsed.mean / elapsed_s;
}
