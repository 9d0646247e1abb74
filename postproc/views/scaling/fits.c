/* The fitted laws, and what they predict. */
#include "postproc/views/scaling/views.h"

#include <math.h>

enum { CURVE_STEPS = 40 };

const char *hr_law_title(enum hr_law law) {
    return law == HR_AMDAHL ? "Amdahl's law" : "the universal scalability law";
}

static const char *law_key(enum hr_law law) { return law == HR_AMDAHL ? "amdahl" : "usl"; }

static const struct hr_field fit_fields[] = {
    {"law", "Law", HR_KIND_TEXT, "amdahl, or usl for the universal scalability law", 0},
    {"preferred", "Preferred", HR_KIND_FLAG, "usl only if its coherency cost is told from 0", 0},
    {"serial_fraction", "Serial", HR_KIND_SHARE,
     "Share of the first point's time that more threads do not shorten", 0},
    {"serial_fraction_low", "from", HR_KIND_SHARE, "Start of its 95% interval", 0},
    {"serial_fraction_high", "to", HR_KIND_SHARE, "End of its 95% interval", 0},
    {"coherency", "Coherency", HR_KIND_NUMBER,
     "The cost that grows with each further thread, as a share of the first point's time", 0},
    {"coherency_low", "from", HR_KIND_NUMBER, "Start of its 95% interval", HR_DETAIL},
    {"coherency_high", "to", HR_KIND_NUMBER, "End of its 95% interval", HR_DETAIL},
    {"max_speedup", "Limit", HR_KIND_SPEEDUP, "The highest speedup that the law allows", 0},
    {"peak_threads", "Peak", HR_KIND_COUNT, "Beyond this many threads the run gets slower",
     HR_OPTIONAL},
    {"misfit", "Misfit", HR_KIND_SHARE, "How far the measured times typically are from the curve",
     0},
    {0}};

static void put_estimate(struct hr_section *table, struct hr_estimate estimate) {
    hr_put_number(table, estimate.value);
    hr_put_number(table, estimate.low);
    hr_put_number(table, estimate.high);
}

static void put_fit(struct hr_section *table, const struct hr_study *study,
                    const struct hr_fit *fit) {
    double peak = hr_fit_peak(fit);
    double shortest_s = isfinite(peak) ? hr_fit_time(fit, peak).value : fit->terms[1];
    hr_put_text(table, law_key(fit->law));
    hr_put_integer(table, fit == study->preferred);
    put_estimate(table, fit->serial_fraction);
    put_estimate(table, fit->law == HR_USL ? fit->coherency : (struct hr_estimate){NAN, NAN, NAN});
    hr_put_number(table, study->points[0].elapsed.mean / shortest_s);
    hr_put_number(table, peak * study->points[0].threads);
    hr_put_number(table, fit->misfit);
}

static void qualify_fits(struct hr_section *table, const struct hr_study *study) {
    if (study->thread_counts == 1 && study->point_count > 1)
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
    if (study->preferred->misfit > HR_LARGEST_MISFIT)
        hr_add_note(table,
                    "The points do not follow %s closely, so do not rely on its predictions.",
                    hr_law_title(study->preferred->law));
    if (hr_last_point(study)->fastest->efficiency > 1.05)
        hr_add_note(table, "The speedup is superlinear, which neither law describes. The data may "
                           "have come to fit in cache.");
}

static const struct hr_field prediction_fields[] = {
    {"threads", "Threads", HR_KIND_COUNT, "Of all ranks", 0},
    {"law", "Law", HR_KIND_TEXT, "amdahl or usl", 0},
    {"preferred", "Preferred", HR_KIND_FLAG, "Whether this is the preferred law", HR_DETAIL},
    {"elapsed_s", "Time", HR_KIND_SECONDS, "Predicted elapsed time", HR_ESTIMATE},
    {"elapsed_low_s", "from", HR_KIND_SECONDS, "Start of the 95% interval for one run", 0},
    {"elapsed_high_s", "to", HR_KIND_SECONDS, "End of the 95% interval for one run", 0},
    {"speedup", "Speedup", HR_KIND_SPEEDUP, "Over the first point", HR_ESTIMATE},
    {"speedup_low", "from", HR_KIND_SPEEDUP, "Start of the 95% interval for one run", HR_OPTIONAL},
    {"speedup_high", "to", HR_KIND_SPEEDUP, "End of the 95% interval for one run", HR_OPTIONAL},
    {"efficiency", "Efficiency", HR_KIND_EFFICIENCY, "Speedup over the ideal one", HR_ESTIMATE},
    {0}};

static void put_prediction(struct hr_section *table, const struct hr_study *study,
                           const struct hr_fit *fit, double threads) {
    struct hr_estimate elapsed = hr_predict_elapsed(study, fit, threads);
    double speedup = hr_speedup_at(study, threads, elapsed.value);
    hr_put_number(table, threads);
    hr_put_text(table, law_key(fit->law));
    hr_put_integer(table, fit == study->preferred);
    put_estimate(table, elapsed);
    put_estimate(table, (struct hr_estimate){speedup, hr_speedup_at(study, threads, elapsed.high),
                                             hr_speedup_at(study, threads, elapsed.low)});
    hr_put_number(table, speedup * study->points[0].threads / threads);
}

/* The preferred law comes first. */
static void put_predictions(struct hr_section *table, const struct hr_study *study,
                            double threads) {
    put_prediction(table, study, study->preferred, threads);
    for (const struct hr_fit *fit = study->fits; fit < study->fits + study->fit_count; fit++)
        if (fit != study->preferred)
            put_prediction(table, study, fit, threads);
}

static void add_predictions(const struct hr_study *study, struct hr_document *document) {
    struct hr_section *table =
        hr_add_table(document, "predictions", "Predictions",
                     "If the law still holds: it cannot foresee a limit that no measured point has "
                     "met, such as the network",
                     prediction_fields);
    if (!study->preferred)
        return;
    const GArray *wanted = study->predicted_threads;
    for (guint i = 0; wanted && i < wanted->len; i++)
        put_predictions(table, study, g_array_index(wanted, int, i));
    for (int factor = 2; !wanted && factor <= HR_FURTHEST_PREDICTION; factor *= 2)
        put_predictions(table, study, (double)factor * hr_last_point(study)->threads);
}

static void add_curves(const struct hr_study *study, struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "curves", "Fitted curves",
                                            "Each law at many counts, to draw", prediction_fields);
    table->data_only = true;
    double span = HR_FURTHEST_PREDICTION * hr_last_point(study)->p;
    for (size_t i = 0; i < study->fit_count; i++)
        for (int step = 0, drawn = 0; step <= CURVE_STEPS; step++) {
            int threads =
                (int)lround(study->points[0].threads * pow(span, (double)step / CURVE_STEPS));
            if (threads > drawn)
                put_prediction(table, study, &study->fits[i], threads);
            drawn = threads;
        }
}

void hr_scaling_fits(const void *subject, struct hr_document *document) {
    const struct hr_study *study = subject;
    struct hr_section *table = hr_add_table(
        document, "fits", "Fitted laws",
        "Amdahl's law has a serial fraction. The universal scalability law adds a cost "
        "that grows with the threads",
        fit_fields);
    for (size_t i = 0; i < study->fit_count; i++)
        put_fit(table, study, &study->fits[i]);
    qualify_fits(table, study);
    add_predictions(study, document);
    add_curves(study, document);
}
