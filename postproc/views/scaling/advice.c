/* How many threads to use, and where most is lost. */
#include "postproc/analysis/sets/choice.h"
#include "postproc/analysis/sets/failed_points.h"
#include "postproc/analysis/sets/losses.h"
#include "postproc/util/words.h"
#include "postproc/views/scaling/views.h"

#include <math.h>

/* As a share of the run. */
#define LEAST_NAMED_LOSS 0.05
/* Of efficiency. */
#define NEAR_MISS 0.01

static const char *layout_words(const struct hr_point *point) {
    struct hr_shown threads = hr_show_count(point->threads, "thread");
    g_autofree char *words = point->ranks == 1
                                 ? g_strdup(threads.text)
                                 : g_strdup_printf("%s in all, as %s", threads.text, point->layout);
    return g_intern_string(words);
}

bool hr_needs_fine_efficiencies(const struct hr_study *study) {
    for (const struct hr_point *point = study->points; point <= hr_last_point(study); point++) {
        double shown = g_ascii_strtod(hr_show(HR_KIND_EFFICIENCY, point->efficiency).text, NULL);
        if (hr_keeps_target(study, shown) != hr_keeps_target(study, point->efficiency))
            return true;
    }
    return false;
}

static struct hr_shown show_efficiency(const struct hr_study *study, const struct hr_point *point) {
    return hr_needs_fine_efficiencies(study) ? hr_show_fine(point->efficiency)
                                             : hr_show(HR_KIND_EFFICIENCY, point->efficiency);
}

/* "4x2, 8x1", interned; NULL if there are none. */
static const char *equal_layouts(const struct hr_study *study, const struct hr_point *point) {
    g_autoptr(GPtrArray) equals = hr_equals_of(study, point);
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < equals->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               ((const struct hr_point *)equals->pdata[i])->layout);
    return equals->len ? g_intern_string(text->str) : NULL;
}

static const char *why_equal(const struct hr_point *point) {
    return point->elapsed.count > 1
               ? "the repeats cannot tell them apart"
               : "single runs cannot tell them apart, which `headroom sweep --repeat 5` may";
}

static void advise_layout(struct hr_section *record, const struct hr_study *study,
                          const struct hr_point *chosen) {
    const char *equals = equal_layouts(study, chosen);
    struct hr_shown threads = hr_show_count(chosen->threads, "thread");
    if (equals)
        hr_add_note(record, "Use the layout %s, or else %s: with %s, %s.", chosen->layout, equals,
                    threads.text, why_equal(chosen));
    else if (chosen != chosen->fastest)
        hr_add_note(record, "Use the layout %s: with %s, it is the fastest that never failed.",
                    chosen->layout, threads.text);
    else
        hr_add_note(record, "Use the layout %s: it is the fastest of %zu with %s%s.",
                    chosen->layout, study->point_count, threads.text,
                    chosen->elapsed.count > 1 ? "" : ", in a single run");
}

/* A count is passed over although it keeps the target if it is slower, or if it failed. */
static const char *what_the_choice_is(const struct hr_study *study, const struct hr_point *chosen) {
    if (chosen != hr_choose_point(study, true))
        return "fastest count that never failed and";
    for (const struct hr_point *point = chosen; point <= hr_last_point(study); point++)
        if (point->threads > chosen->threads && hr_keeps_target(study, point->efficiency))
            return "fastest count that";
    return "largest measured count that";
}

/* The noise could have put a larger count on either side of the target. */
static void name_near_miss(struct hr_section *record, const struct hr_study *study,
                           const struct hr_point *chosen) {
    const struct hr_point *nearest = NULL;
    for (const struct hr_point *point = chosen; point <= hr_last_point(study); point++) {
        double at_best = fmax(point->efficiency + NEAR_MISS,
                              point->efficiency * point->elapsed.mean / point->elapsed.min);
        if (point == point->fastest && point->threads > chosen->threads &&
            point->speedup > chosen->speedup && !point->failures && hr_keeps_target(study, at_best))
            nearest = point;
    }
    if (nearest)
        hr_add_note(record,
                    "%s only just misses that, at %s, and more runs could change the choice.",
                    nearest->layout, show_efficiency(study, nearest).text);
}

static void advise_count(struct hr_section *record, const struct hr_study *study,
                         const struct hr_point *chosen, const struct hr_point *fastest) {
    if (study->point_count == 1) {
        hr_add_note(record,
                    study->failed_points->len
                        ? "No advice: the runs that succeeded all have %s."
                        : "All runs have %s. Scaling needs runs with other counts, which "
                          "`headroom sweep` makes.",
                    layout_words(chosen));
        return;
    }
    if (study->thread_counts == 1) {
        advise_layout(record, study, chosen);
        return;
    }
    g_autofree char *base = study->points[0].threads > 1
                                ? g_strconcat(" against ", study->layouts[0], NULL)
                                : g_strdup("");
    hr_add_note(record, "%s %s: the %s keeps %g%% efficiency%s (%s, speedup %s).",
                hr_work_is_in_doubt(study) ? "If the work is the same, use" : "Use",
                layout_words(chosen), what_the_choice_is(study, chosen),
                100 * study->target_efficiency, base, show_efficiency(study, chosen).text,
                hr_show(HR_KIND_SPEEDUP, chosen->speedup).text);
    const char *equals = equal_layouts(study, chosen);
    if (equals)
        hr_add_note(record, "%s may do as well as %s: %s.", equals, chosen->layout,
                    why_equal(chosen));
    name_near_miss(record, study, chosen);
    if (fastest != chosen && !hr_work_is_in_doubt(study)) {
        equals = equal_layouts(study, fastest);
        hr_add_note(record, "The highest speedup is %s, with %s%s%s, at an efficiency of %s.",
                    hr_show(HR_KIND_SPEEDUP, fastest->speedup).text, layout_words(fastest),
                    equals ? " or within the noise " : "", equals ? equals : "",
                    show_efficiency(study, fastest).text);
    }
}

static const char *why_no_fit(const struct hr_study *study) {
    if (hr_work_is_in_doubt(study))
        return "the points may not do the same work.";
    if (!study->preferred)
        return "there are too few thread counts for a fit.";
    return hr_law_holds(study->preferred) ? NULL : "neither law describes the points.";
}

/* The count that keeps the target if the law's terms are at the worse ends of their intervals. */
static double fewest_fitted_threads(const struct hr_study *study) {
    struct hr_fit worst = *study->preferred;
    worst.serial_fraction.value = worst.serial_fraction.high;
    worst.coherency.value = worst.coherency.high;
    return floor(hr_fit_reach(&worst, study->target_efficiency) * study->points[0].threads + 1e-6);
}

static void add_fitted_count(struct hr_section *record, const struct hr_study *study) {
    const char *obstacle = why_no_fit(study);
    double furthest = (double)HR_FURTHEST_PREDICTION * hr_last_point(study)->threads;
    double reach = obstacle ? NAN : hr_fit_reach(study->preferred, study->target_efficiency);
    double threads = floor(reach * study->points[0].threads + 1e-6);
    const struct hr_failed_point *failed = hr_failure_beyond(study);
    if (failed && fmin(threads, furthest) >= failed->threads && !obstacle)
        obstacle = "the count by the fit lies among those at which the runs failed.";
    HR_ADD_COLUMN(record, "fitted_threads", !obstacle && threads <= furthest ? threads : NAN,
                  "Threads by the fit", HR_KIND_COUNT,
                  "The largest count that keeps the target by the preferred law",
                  HR_DETAIL | HR_ESTIMATE);
    hr_explain_null(record, "fitted_threads",
                    obstacle ? obstacle
                             : "the count by the fit lies too far beyond the measured ones.");
    if (obstacle)
        return;
    double last = hr_last_point(study)->threads;
    bool is_loose = threads > last && fewest_fitted_threads(study) < fmin(threads, furthest) / 2;
    hr_add_note(record, "By %s, %g%% efficiency holds %s %s%s.",
                hr_law_title(study->preferred->law), 100 * study->target_efficiency,
                threads <= furthest ? "up to" : "beyond",
                hr_show_count((size_t)fmin(threads, furthest), "thread").text,
                is_loose ? ", but so few runs leave even half of that in doubt" : "");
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

static void add_choice_columns(struct hr_section *record, const struct hr_study *study,
                               const struct hr_point *chosen) {
    bool known = !hr_work_is_unlike(study);
    HR_ADD_COLUMN(record, "layout", known ? chosen->layout : NULL, "Layout", HR_KIND_TEXT,
                  "The fastest layout that keeps the target", HR_DETAIL);
    HR_ADD_COLUMN(record, "ranks", known ? chosen->ranks : HR_NULL_INTEGER, "Ranks", HR_KIND_COUNT,
                  "Of that layout", HR_DETAIL);
    HR_ADD_COLUMN(record, "threads", known ? chosen->threads : HR_NULL_INTEGER, "Threads",
                  HR_KIND_COUNT, "Of that layout, in all", HR_DETAIL);
}

static const char *work_word(const struct hr_study *study) {
    if (hr_work_is_in_doubt(study))
        return hr_work_is_unlike(study) ? "changes" : "may grow";
    return study->weak ? "grows" : "same";
}

void hr_scaling_advice(const void *subject, struct hr_document *document) {
    const struct hr_study *study = subject;
    const struct hr_point *chosen = hr_choose_point(study, false), *fastest = chosen;
    for (const struct hr_point *point = study->points; point <= hr_last_point(study); point++)
        if (point->speedup > fastest->speedup)
            fastest = point;
    bool is_unlike = hr_work_is_unlike(study);
    const struct hr_digest *first = study->runs->pdata[0];
    g_autofree char *title = g_strdup_printf("%s of %s",
                                             study->weak ? "Weak scaling"
                                             : is_unlike ? "Runs"
                                                         : "Strong scaling",
                                             first->program);
    struct hr_section *record =
        hr_add_record(document, "recommendation", title, "How many threads to use");
    HR_ADD_COLUMN(record, "program", hr_known_text(first->program), "Program", HR_KIND_TEXT,
                  "Executable of the first point", HR_DETAIL);
    HR_ADD_COLUMN(record, "scaling", study->weak ? "weak" : "strong", "Scaling", HR_KIND_TEXT,
                  "strong, or weak if the work grows with the threads", HR_DETAIL);
    HR_ADD_COLUMN(record, "target_efficiency", study->target_efficiency, "Target efficiency",
                  HR_KIND_SHARE, "From --efficiency", HR_DETAIL);
    add_choice_columns(record, study, chosen);
    hr_tell_of_work(record, study);
    if (!is_unlike)
        advise_count(record, study, chosen, fastest);
    hr_tell_of_failures(record, study);
    add_fitted_count(record, study);
    HR_ADD_COLUMN(record, "fastest_layout", is_unlike ? NULL : fastest->layout, "Fastest layout",
                  HR_KIND_TEXT, "The one with the highest speedup", HR_DETAIL);
    HR_ADD_COLUMN(record, "equal_layouts", is_unlike ? NULL : equal_layouts(study, chosen),
                  "As good", HR_KIND_TEXT,
                  "Layouts of as many threads that the runs do not tell from the one to use",
                  HR_DETAIL);
    HR_ADD_COLUMN(record, "work", work_word(study), "Work", HR_KIND_TEXT,
                  "From point to point: same, grows, may grow, or changes", HR_DETAIL);
    if (study->thread_counts > 1 && !hr_work_is_in_doubt(study)) {
        name_largest_loss(record, study);
        name_worst_path(record, study);
    }
    hr_warn_of_runs(record, study);
    hr_add_failed_points(study, document);
}
