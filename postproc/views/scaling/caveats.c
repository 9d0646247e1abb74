/* What could make a set of runs misleading: work that changes, failures, mixtures and load. */
#include "postproc/analysis/sets/choice.h"
#include "postproc/analysis/sets/failed_points.h"
#include "postproc/analysis/sets/settings.h"
#include "postproc/views/scaling/views.h"

#include <math.h>

enum { MOST_NAMED_FAILURES = 3 };

void hr_tell_of_work(struct hr_section *record, const struct hr_study *study) {
    const struct hr_work *work = &study->work;
    g_autofree char *effort =
        g_strdup_printf("%s has %s the useful %s of %s", work->to->layout,
                        hr_show(HR_KIND_SPEEDUP, work->effort_growth).text,
                        work->counts_instructions ? "instructions" : "time", work->from->layout);
    if (study->said == HR_SCALING_WEAK && hr_work_falls_short(work))
        hr_add_note(record,
                    "Warning: the work does not seem to grow with the threads, as --weak takes it "
                    "to: %s. If it is the same, the speedups here are too high.",
                    effort);
    if (study->said == HR_SCALING_WEAK && hr_work_overshoots(work))
        hr_add_note(record,
                    "Warning: the work may grow faster than the threads, as when a size is the "
                    "side of a matrix: %s. If so, the speedups here are too low.",
                    effort);
    if (study->said != HR_SCALING_UNSAID)
        return;
    if (work->kind == HR_WORK_GROWS)
        hr_add_note(record,
                    "The work grows with the threads, so this is read as with --weak: an argument "
                    "goes from %.15g at %s to %.15g at %s. If that is no size, give --strong.",
                    work->from_size, work->from->layout, work->to_size, work->to->layout);
    else if (work->kind == HR_WORK_CHANGES)
        hr_add_note(record,
                    "No advice, as the work changes from point to point: an argument goes from "
                    "%.15g to %.15g, and %s. Give --weak if each thread has the same work "
                    "throughout, or --strong if each run has.",
                    work->from_size, work->to_size, effort);
    else if (work->kind == HR_WORK_MAY_GROW)
        hr_add_note(record,
                    "The work may grow with the threads: %s. If it does, give --weak. If "
                    "not, %s, and --strong fits the laws.",
                    effort,
                    work->counts_instructions
                        ? "the threads repeat each other's work or spin"
                        : "the threads slow each other down, as when they share memory bandwidth");
    else if (work->commands_differ)
        hr_add_note(record, "Warning: the points' arguments differ in more than their counts. "
                            "The work is taken to be the same.");
}

static void tell_of_failure(struct hr_section *record, const struct hr_study *study,
                            const struct hr_failed_point *failed) {
    if (!failed->layout) {
        hr_add_note(record, "Warning: %s of unknown layout failed (%s), so points may be missing.",
                    hr_show_count(failed->failed, "run").text, failed->reason);
    } else if (failed->succeeded) {
        hr_add_note(
            record,
            "Warning: %zu of %zu runs at %s failed (%s), so its time is only that of the rest%s.",
            failed->failed, failed->failed + failed->succeeded, failed->layout, failed->reason,
            failed->layout == hr_choose_point(study, true)->layout &&
                    failed->layout != hr_choose_point(study, false)->layout
                ? ". It would otherwise be the choice"
                : "");
    } else if (failed->threads < study->points[0].threads) {
        hr_add_note(record,
                    "Warning: every run at %s failed (%s). Speedups and efficiencies are against "
                    "%s instead, and leave out what is lost up to there.",
                    failed->layout, failed->reason, study->layouts[0]);
    } else {
        hr_add_note(record,
                    "Warning: every run at %s failed (%s), so the advice says nothing of it.",
                    failed->layout, failed->reason);
    }
}

void hr_tell_of_failures(struct hr_section *record, const struct hr_study *study) {
    const GArray *list = study->failed_points;
    for (guint i = 0; i < MIN(list->len, MOST_NAMED_FAILURES); i++)
        tell_of_failure(record, study, &g_array_index(list, struct hr_failed_point, i));
    if (list->len > MOST_NAMED_FAILURES)
        hr_add_note(record, "Runs also failed at %s.",
                    hr_show_count(list->len - MOST_NAMED_FAILURES, "further layout").text);
}

void hr_add_failed_points(const struct hr_study *study, struct hr_document *document) {
    const struct hr_failed_point *failed = (void *)study->failed_points->data;
    struct hr_section *table = hr_add_table(
        document, "failures", "Failed runs",
        "Layouts at which a run crashed, timed out or did not start", study->failed_points->len);
    HR_ADD_FIELD(table, hr_layout_field, failed[row].layout);
    HR_ADD_COLUMN(table, "threads", hr_positive(failed[row].threads), "Threads", HR_KIND_COUNT,
                  "Of all ranks", 0);
    HR_ADD_COLUMN(table, "failed", failed[row].failed, "Failed", HR_KIND_COUNT,
                  "Runs that are left out", 0);
    HR_ADD_COLUMN(table, "succeeded", failed[row].succeeded, "Succeeded", HR_KIND_COUNT,
                  "Runs that make its point", 0);
    HR_ADD_COLUMN(table, "reason", failed[row].reason, "Reason", HR_KIND_TEXT,
                  "Why the first one failed", 0);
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

static void warn_of_settings(struct hr_section *record, const struct hr_study *study) {
    g_autoptr(GPtrArray) names = hr_differing_settings(study->sets, study->point_count);
    g_autoptr(GString) listed = g_string_new("");
    for (guint i = 0; i < names->len; i++)
        if (hr_is_apart_from_layout(names->pdata[i]))
            g_string_append_printf(listed, "%s%s", listed->len ? ", " : "",
                                   (const char *)names->pdata[i]);
    if (listed->len)
        hr_add_note(record, "Warning: the runs differ in %s.", listed->str);
}

void hr_warn_of_runs(struct hr_section *record, const struct hr_study *study) {
    warn_of_mixtures(record, study);
    warn_of_settings(record, study);
    warn_of_load(record, study);
}
