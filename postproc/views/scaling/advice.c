/* How many threads to use, and what could make the set of runs misleading. */
#include "postproc/analysis/sets/losses.h"
#include "postproc/util/words.h"
#include "postproc/views/scaling/views.h"

#include <math.h>

/* As a share of the run. */
#define LEAST_NAMED_LOSS 0.05

static const char *layout_words(const struct hr_point *point) {
    struct hr_shown threads = hr_show_count(point->threads, "thread");
    g_autofree char *words = point->ranks == 1
                                 ? g_strdup(threads.text)
                                 : g_strdup_printf("%s in all, as %s", threads.text, point->layout);
    return g_intern_string(words);
}

static void advise_count(struct hr_section *record, const struct hr_study *study,
                         const struct hr_point *chosen, const struct hr_point *fastest) {
    if (study->point_count == 1) {
        hr_add_note(record,
                    "All runs have %s. Scaling needs runs with other counts, which "
                    "`headroom sweep` makes.",
                    layout_words(chosen));
        return;
    }
    if (study->thread_counts == 1) {
        hr_add_note(record, "Use the layout %s: it is the fastest of %zu with %s.", chosen->layout,
                    study->point_count, hr_show_count(chosen->threads, "thread").text);
        return;
    }
    hr_add_note(record,
                "Use %s: the largest measured count that keeps %g%% efficiency (%s, "
                "speedup %s).",
                layout_words(chosen), 100 * study->target_efficiency,
                hr_show(HR_KIND_EFFICIENCY, chosen->efficiency).text,
                hr_show(HR_KIND_SPEEDUP, chosen->speedup).text);
    if (fastest != chosen)
        hr_add_note(record, "The highest speedup is %s, with %s, at an efficiency of %s.",
                    hr_show(HR_KIND_SPEEDUP, fastest->speedup).text, layout_words(fastest),
                    hr_show(HR_KIND_EFFICIENCY, fastest->efficiency).text);
}

static void add_fitted_count(struct hr_section *record, const struct hr_study *study) {
    bool fits = study->preferred && !(study->preferred->misfit > HR_LARGEST_MISFIT);
    double furthest = (double)HR_FURTHEST_PREDICTION * hr_last_point(study)->threads;
    double reach = fits ? hr_fit_reach(study->preferred, study->target_efficiency) : NAN;
    double threads = floor(reach * study->points[0].threads + 1e-6);
    HR_ADD_COLUMN(record, "fitted_threads", threads <= furthest ? threads : NAN,
                  "Threads by the fit", HR_KIND_COUNT,
                  "The largest count that keeps the target by the preferred law",
                  HR_DETAIL | HR_ESTIMATE);
    hr_explain_null(record, "fitted_threads",
                    fits               ? "it lies too far beyond the measured counts."
                    : study->preferred ? "neither law describes the points."
                                       : "there are too few thread counts for a fit.");
    if (fits)
        hr_add_note(record, "By %s, %g%% efficiency holds %s %s.",
                    hr_law_title(study->preferred->law), 100 * study->target_efficiency,
                    threads <= furthest ? "up to" : "beyond",
                    hr_show_count((size_t)fmin(threads, furthest), "thread").text);
}

static void name_largest_loss(struct hr_section *record, const struct hr_study *study) {
    static const enum hr_part_kind kinds[] = {HR_FUNCTION, HR_MPI_CALL, HR_REGION};
    const struct hr_point *last = hr_last_point(study);
    const struct hr_program_part *worst = NULL;
    double most_s = LEAST_NAMED_LOSS * last->elapsed.mean;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        double lost_s;
        const struct hr_program_part *part = hr_worst_part(study, kinds[i], &lost_s);
        /* A region holds functions and calls, which say more if they explain much of its loss. */
        if (part && lost_s > (worst && kinds[i] == HR_REGION ? 2 * most_s : most_s)) {
            worst = part;
            most_s = lost_s;
        }
    }
    if (!worst)
        return;
    bool is_outside = worst->kind == HR_REGION && g_str_equal(worst->name, HR_OUTSIDE_REGIONS);
    hr_add_note(record, "At %s, most is lost %s%s: %s of %s.", last->layout,
                is_outside                 ? "outside parallel regions"
                : worst->kind == HR_REGION ? "in the region "
                                           : "in ",
                is_outside ? "" : worst->name, hr_show(HR_KIND_SECONDS, most_s).text,
                hr_show(HR_KIND_SECONDS, last->elapsed.mean).text);
}

static void name_worst_path(struct hr_section *record, const struct hr_study *study) {
    g_autoptr(GArray) paths = hr_paths_that_lose(study);
    size_t worst = 0;
    double most_s = LEAST_NAMED_LOSS * hr_last_point(study)->elapsed.mean;
    for (guint i = 0; i < paths->len; i++) {
        const struct hr_shared_path *path = hr_path_at(paths, i);
        if (path->explains && path->after_s - path->before_s > most_s) {
            worst = i;
            most_s = path->after_s - path->before_s;
        }
    }
    if (!worst)
        return;
    g_autofree char *name = hr_brief_path(paths, worst);
    hr_add_note(record, "The call path that loses most is %s: %s.", name,
                hr_show(HR_KIND_SECONDS, most_s).text);
}

static void warn_of_mixtures(struct hr_section *record, const struct hr_study *study) {
    if (hr_repeats_differ(study->runs, offsetof(struct hr_digest, program)))
        hr_add_note(record, "Warning: the runs are of different programs.");
    else if (hr_repeats_differ(study->runs, offsetof(struct hr_digest, build_id)))
        hr_add_note(record, "Warning: the runs are of different builds of the program.");
    for (size_t i = 0; i < study->point_count; i++)
        if (hr_repeats_differ(study->sets[i], offsetof(struct hr_digest, command)))
            hr_add_note(record,
                        "Warning: the runs at %s count as repeats, but their commands "
                        "differ.",
                        study->layouts[i]);
    for (guint i = 0; i < study->runs->len; i++) {
        const struct hr_digest *run = study->runs->pdata[i];
        if (run->threads_asked > 0 && run->threads != (int64_t)run->threads_asked * run->ranks) {
            hr_add_note(record,
                        "Points go by the threads that ran: %s had OMP_NUM_THREADS=%d and "
                        "ran as %s.",
                        run->path, run->threads_asked, hr_layout_name(run));
            break;
        }
    }
}

static void warn_of_load(struct hr_section *record, const struct hr_study *study) {
    static const double NOTICEABLE = 0.1;
    const struct hr_point *worst = NULL;
    double most = NOTICEABLE;
    for (const struct hr_point *point = study->points; point <= hr_last_point(study); point++) {
        double lost = 1 - hr_run_mean(point->repeats, HR_RUN_FREE_ELAPSED_S) /
                              hr_run_mean(point->repeats, HR_RUN_ELAPSED_S);
        if (lost > most) {
            most = lost;
            worst = point;
        }
    }
    if (worst)
        hr_add_note(record,
                    "Warning: at %s, waits for a core took up to %s of the time. "
                    "`headroom report` on that run says why.",
                    worst->layout, hr_show(HR_KIND_SHARE, most).text);
}

void hr_scaling_advice(const void *subject, struct hr_document *document) {
    const struct hr_study *study = subject;
    const struct hr_point *chosen = study->points[0].fastest, *fastest = chosen;
    for (const struct hr_point *point = study->points; point <= hr_last_point(study); point++) {
        if (point->fastest == point && point->efficiency >= study->target_efficiency)
            chosen = point;
        if (point->speedup > fastest->speedup)
            fastest = point;
    }
    const struct hr_digest *first = study->runs->pdata[0];
    g_autofree char *title =
        g_strdup_printf("%s scaling of %s", study->weak ? "Weak" : "Strong", first->program);
    struct hr_section *record =
        hr_add_record(document, "recommendation", title, "How many threads to use");
    HR_ADD_COLUMN(record, "program", hr_known_text(first->program), "Program", HR_KIND_TEXT,
                  "Executable of the first point", HR_DETAIL);
    HR_ADD_COLUMN(record, "scaling", study->weak ? "weak" : "strong", "Scaling", HR_KIND_TEXT,
                  "strong, or weak if the work grows with the threads", HR_DETAIL);
    HR_ADD_COLUMN(record, "target_efficiency", study->target_efficiency, "Target efficiency",
                  HR_KIND_SHARE, "From --efficiency", HR_DETAIL);
    HR_ADD_COLUMN(record, "layout", chosen->layout, "Layout", HR_KIND_TEXT,
                  "The fastest layout of the largest measured count that keeps the target",
                  HR_DETAIL);
    HR_ADD_COLUMN(record, "ranks", chosen->ranks, "Ranks", HR_KIND_COUNT, "Of that layout",
                  HR_DETAIL);
    HR_ADD_COLUMN(record, "threads", chosen->threads, "Threads", HR_KIND_COUNT,
                  "Of that layout, in all", HR_DETAIL);
    advise_count(record, study, chosen, fastest);
    add_fitted_count(record, study);
    HR_ADD_COLUMN(record, "fastest_layout", fastest->layout, "Fastest layout", HR_KIND_TEXT,
                  "The one with the highest speedup", HR_DETAIL);
    if (study->thread_counts > 1) {
        name_largest_loss(record, study);
        name_worst_path(record, study);
    }
    warn_of_mixtures(record, study);
    warn_of_load(record, study);
}
