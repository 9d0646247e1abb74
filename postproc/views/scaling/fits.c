/* The fitted laws, and what they predict. */
#include "postproc/analysis/sets/failed_points.h"
#include "postproc/views/scaling/views.h"

#include <math.h>

enum { CURVE_STEPS = 40 };
/* A prediction that could be wrong by more than this factor says nothing. */
enum { WIDEST_INTERVAL = 10 };

const char *hr_law_title(enum hr_law law) {
    return law == HR_AMDAHL ? "Amdahl's law" : "the universal scalability law";
}

static const char *law_key(enum hr_law law) { return law == HR_AMDAHL ? "amdahl" : "usl"; }

static void qualify_fits(struct hr_section *table, const struct hr_study *study) {
    if (hr_work_is_in_doubt(study))
        hr_add_note(table, "No law is fitted, as the points may not do the same work.");
    else if (study->thread_counts == 1 && study->point_count > 1)
        hr_add_note(table, "Runs with equal numbers of threads are ranked as layouts, not fitted.");
    else if (study->fit_count < HR_LAW_COUNT)
        hr_add_note(table,
                    "Too few points for %s: Amdahl's law needs %zu thread counts and the "
                    "universal scalability law %zu, and these runs have %zu.",
                    study->fit_count ? "both laws" : "a fit", hr_points_needed(HR_AMDAHL),
                    hr_points_needed(HR_USL), study->thread_counts);
    if (!study->preferred)
        return;
    if (study->thread_counts < study->point_count)
        hr_add_note(table, "Each thread count is fitted with its fastest layout.");
    for (const struct hr_fit *fit = study->fits; fit < study->fits + study->fit_count; fit++)
        if (!hr_law_holds(fit))
            hr_add_note(table,
                        "The points are typically %s from %s, so do not rely on it: it gives no "
                        "figures here.",
                        hr_show(HR_KIND_SHARE, fit->misfit).text, hr_law_title(fit->law));
    if (hr_last_point(study)->fastest->efficiency > 1.05)
        hr_add_note(table, "The speedup is superlinear, which neither law describes. The data may "
                           "have come to fit in cache.");
}

/* A term that is not told from 0 sets no limit: it could lie anywhere up to infinity. */
static bool has_peak(const struct hr_fit *fit) { return fit->coherency.low > 1e-9; }

static double shortest_s(const struct hr_fit *fit) {
    if (!has_peak(fit) && !(fit->serial_fraction.low > 1e-9))
        return NAN;
    double peak = hr_fit_peak(fit);
    return isfinite(peak) ? hr_fit_time(fit, peak).value : fit->terms[1];
}

/* The fit as it is shown: one that is rejected keeps only its law and its misfit. */
static struct hr_fit shown_fit(const struct hr_fit *fit) {
    const struct hr_estimate unknown = {NAN, NAN, NAN};
    return hr_law_holds(fit) ? *fit
                             : (struct hr_fit){.law = fit->law,
                                               .serial_fraction = unknown,
                                               .coherency = unknown,
                                               .misfit = fit->misfit};
}

static void add_fits(const struct hr_study *study, struct hr_document *document) {
    struct hr_fit fits[HR_LAW_COUNT] = {0};
    for (size_t i = 0; i < study->fit_count; i++)
        fits[i] = shown_fit(&study->fits[i]);
    struct hr_section *table = hr_add_table(
        document, "fits", "Fitted laws",
        "Amdahl's law has a serial fraction. The universal scalability law adds a cost "
        "that grows with the threads",
        study->fit_count);
    HR_ADD_COLUMN(table, "law", law_key(fits[row].law), "Law", HR_KIND_TEXT,
                  "amdahl, or usl for the universal scalability law", 0);
    HR_ADD_COLUMN(table, "preferred", &study->fits[row] == study->preferred, "Preferred",
                  HR_KIND_FLAG, "usl only if its coherency cost is told from 0", 0);
    HR_ADD_COLUMN(table, "serial_fraction", fits[row].serial_fraction.value, "Serial",
                  HR_KIND_SHARE, "Share of the first point's time that more threads do not shorten",
                  0);
    HR_ADD_COLUMN(table, "serial_fraction_low", fits[row].serial_fraction.low, "from",
                  HR_KIND_SHARE, "Start of its 95% interval", 0);
    HR_ADD_COLUMN(table, "serial_fraction_high", fits[row].serial_fraction.high, "to",
                  HR_KIND_SHARE, "End of its 95% interval", 0);
    HR_ADD_COLUMN(
        table, "coherency", fits[row].law == HR_USL ? fits[row].coherency.value : NAN, "Coherency",
        HR_KIND_NUMBER,
        "The cost that grows with each further thread, as a share of the first point's time", 0);
    HR_ADD_COLUMN(table, "coherency_low", fits[row].law == HR_USL ? fits[row].coherency.low : NAN,
                  "from", HR_KIND_NUMBER, "Start of its 95% interval", HR_DETAIL);
    HR_ADD_COLUMN(table, "coherency_high", fits[row].law == HR_USL ? fits[row].coherency.high : NAN,
                  "to", HR_KIND_NUMBER, "End of its 95% interval", HR_DETAIL);
    HR_ADD_COLUMN(table, "max_speedup", study->points[0].elapsed.mean / shortest_s(&fits[row]),
                  "Limit", HR_KIND_SPEEDUP, "The highest speedup that the law allows", 0);
    HR_ADD_COLUMN(table, "peak_threads",
                  has_peak(&fits[row]) ? hr_fit_peak(&fits[row]) * study->points[0].threads : NAN,
                  "Peak", HR_KIND_COUNT, "Beyond this many threads the run gets slower",
                  HR_OPTIONAL);
    HR_ADD_COLUMN(table, "misfit", fits[row].misfit, "Misfit", HR_KIND_SHARE,
                  "How far the measured times typically are from the curve", 0);
    HR_ADD_COLUMN(table, "holds", hr_law_holds(&fits[row]), "Holds", HR_KIND_FLAG,
                  "Whether the misfit is 5% at most. If not, the law gives no figures", 0);
    for (size_t i = 0; i < study->fit_count; i++)
        if (!hr_law_holds(&fits[i]))
            hr_explain_null(table, "serial_fraction", "the law does not describe the points.");
    qualify_fits(table, study);
}

struct prediction {
    const struct hr_fit *fit;
    double threads;
    struct hr_estimate elapsed;
};

static void predict(GArray *list, const struct hr_study *study, const struct hr_fit *fit,
                    double threads) {
    struct prediction prediction = {fit, threads, hr_predict_elapsed(study, fit, threads)};
    if (hr_law_holds(study->preferred) && hr_law_holds(fit) &&
        prediction.elapsed.high <= WIDEST_INTERVAL * prediction.elapsed.value)
        g_array_append_val(list, prediction);
}

/* The preferred law comes first. */
static void predict_by_each_law(GArray *list, const struct hr_study *study, double threads) {
    if (!study->preferred)
        return;
    predict(list, study, study->preferred, threads);
    for (const struct hr_fit *fit = study->fits; fit < study->fits + study->fit_count; fit++)
        if (fit != study->preferred)
            predict(list, study, fit, threads);
}

static void add_prediction_columns(struct hr_section *table, const struct hr_study *study,
                                   const struct prediction *at) {
    HR_ADD_COLUMN(table, "threads", at[row].threads, "Threads", HR_KIND_COUNT, "Of all ranks", 0);
    HR_ADD_COLUMN(table, "law", law_key(at[row].fit->law), "Law", HR_KIND_TEXT, "amdahl or usl", 0);
    HR_ADD_COLUMN(table, "preferred", at[row].fit == study->preferred, "Preferred", HR_KIND_FLAG,
                  "Whether this is the preferred law", HR_DETAIL);
    HR_ADD_COLUMN(table, "elapsed_s", at[row].elapsed.value, "Time", HR_KIND_SECONDS,
                  "Predicted elapsed time", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "elapsed_low_s", at[row].elapsed.low, "from", HR_KIND_SECONDS,
                  "Start of the 95% interval for one run", 0);
    HR_ADD_COLUMN(table, "elapsed_high_s", at[row].elapsed.high, "to", HR_KIND_SECONDS,
                  "End of the 95% interval for one run", 0);
    HR_ADD_COLUMN(table, "speedup", hr_speedup_at(study, at[row].threads, at[row].elapsed.value),
                  "Speedup", HR_KIND_SPEEDUP, "Over the first point", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "speedup_low", hr_speedup_at(study, at[row].threads, at[row].elapsed.high),
                  "from", HR_KIND_SPEEDUP, "Start of the 95% interval for one run", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "speedup_high", hr_speedup_at(study, at[row].threads, at[row].elapsed.low),
                  "to", HR_KIND_SPEEDUP, "End of the 95% interval for one run", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "efficiency",
                  hr_speedup_at(study, at[row].threads, at[row].elapsed.value) *
                      study->points[0].threads / at[row].threads,
                  "Efficiency", HR_KIND_EFFICIENCY, "Speedup over the ideal one", HR_ESTIMATE);
}

/* A law knows nothing of what made a larger count fail, so it is not followed there unasked. */
static bool is_within_reach(const struct hr_study *study, double threads) {
    const struct hr_failed_point *failed = hr_failure_beyond(study);
    return !failed || threads < failed->threads;
}

static void qualify_predictions(struct hr_section *table, const struct hr_study *study,
                                bool lacks_some) {
    const struct hr_failed_point *failed = hr_failure_beyond(study);
    if (!hr_law_holds(study->preferred))
        return;
    if (failed)
        hr_add_note(table,
                    "Every run at %s failed, which no law foresees. From there on, only "
                    "--predict gives predictions.",
                    failed->layout);
    if (lacks_some)
        hr_add_note(table, "A prediction is left out where it could be wrong by a factor of %d.",
                    WIDEST_INTERVAL);
}

static void add_predictions(const struct hr_study *study, struct hr_document *document) {
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct prediction));
    const GArray *wanted = study->predicted_threads;
    guint laws = 0, counts = wanted ? wanted->len : 0;
    for (size_t i = 0; i < study->fit_count; i++)
        laws += hr_law_holds(&study->fits[i]);
    for (guint i = 0; wanted && i < wanted->len; i++)
        predict_by_each_law(list, study, g_array_index(wanted, int, i));
    for (int factor = 2; !wanted && factor <= HR_FURTHEST_PREDICTION; factor *= 2) {
        double threads = (double)factor * hr_last_point(study)->threads;
        if (!is_within_reach(study, threads))
            break;
        predict_by_each_law(list, study, threads);
        counts++;
    }
    struct hr_section *table =
        hr_add_table(document, "predictions", "Predictions",
                     "If the law still holds: it cannot foresee a limit that no measured point has "
                     "met, such as the network",
                     list->len);
    add_prediction_columns(table, study, (void *)list->data);
    qualify_predictions(table, study, list->len < laws * counts);
}

static void add_curves(const struct hr_study *study, struct hr_document *document) {
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct prediction));
    double span = HR_FURTHEST_PREDICTION * hr_last_point(study)->p;
    for (size_t i = 0; i < study->fit_count; i++)
        for (int step = 0, drawn = 0; step <= CURVE_STEPS; step++) {
            int threads =
                (int)lround(study->points[0].threads * pow(span, (double)step / CURVE_STEPS));
            if (threads > drawn && is_within_reach(study, threads))
                predict(list, study, &study->fits[i], threads);
            drawn = threads;
        }
    struct hr_section *table = hr_add_table(document, "curves", "Fitted curves",
                                            "Each law at many counts, to draw", list->len);
    table->data_only = true;
    add_prediction_columns(table, study, (void *)list->data);
}

void hr_scaling_fits(const void *study, struct hr_document *document) {
    add_fits(study, document);
    add_predictions(study, document);
    add_curves(study, document);
}
