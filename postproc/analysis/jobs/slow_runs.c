/* A test for outliers on the logarithms of times, by the median and the median absolute deviation
 * (MAD), which other slow runs hardly move. */
#include "postproc/analysis/jobs/slow_runs.h"

#include "postproc/util/series.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* A run is compared with those before it, so that a lasting change shows when it begins. Later
 * runs make up the number for the first few. */
enum { LEAST_OTHERS = 4, WANTED_OTHERS = 8, MOST_OTHERS = 20 };
static const double LEAST_RATIO = 1.2, LEAST_EXTRA_S = 0.5;
static const double FALSE_ALARMS = 0.002;
/* For normal scatter: the standard deviation over the MAD, and how much the MAD tells of it. */
static const double DEVIATION_PER_MAD = 1.4826, MAD_EFFICIENCY = 0.5;
/* The same command may read another input. More data shows that it did more work. */
static const double MORE_WORK = 1.1;

static double deviations_allowed(size_t others) {
    static double known[MOST_OTHERS + 1];
    double count = (double)others;
    if (known[others] == 0)
        known[others] =
            gsl_cdf_tdist_Qinv(FALSE_ALARMS, MAD_EFFICIENCY * count) * sqrt(1 + M_PI_2 / count);
    return known[others];
}

static bool did_more_work(const struct hr_job *run, struct hr_job *const *others, size_t count) {
    double sent[MOST_OTHERS], peaks[MOST_OTHERS];
    for (size_t i = 0; i < count; i++) {
        sent[i] = others[i]->has.sent_bytes;
        peaks[i] = isnan(others[i]->has.peak_bytes) ? DBL_MAX : others[i]->has.peak_bytes;
    }
    return run->has.sent_bytes > MORE_WORK * hr_median(sent, count) ||
           run->has.peak_bytes > MORE_WORK * hr_median(peaks, count);
}

static void judge(struct hr_job *run, struct hr_job *const *others, size_t count) {
    double logs[MOST_OTHERS];
    run->is_new_build = *run->is.build_id;
    for (size_t i = 0; i < count; i++) {
        logs[i] = log(others[i]->has.elapsed_s);
        run->is_new_build &= others[i]->is.build_id != run->is.build_id;
    }
    double usual = hr_median(logs, count);
    for (size_t i = 0; i < count; i++)
        logs[i] = fabs(logs[i] - usual);
    double scatter = DEVIATION_PER_MAD * hr_median(logs, count);
    run->usual_s = exp(usual);
    run->is_slow = log(run->has.elapsed_s) - usual >
                       fmax(log(LEAST_RATIO), deviations_allowed(count) * scatter) &&
                   run->has.elapsed_s - run->usual_s >= LEAST_EXTRA_S &&
                   !did_more_work(run, others, count);
}

void hr_find_slow_runs(struct hr_job **runs, size_t count) {
    g_autofree struct hr_job **finished = g_new(struct hr_job *, count);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (runs[i]->has.complete)
            finished[total++] = runs[i];
    for (size_t i = 0; i < total && total > LEAST_OTHERS; i++) {
        struct hr_job *others[MOST_OTHERS];
        size_t taken = 0;
        for (size_t j = i - MIN(i, MOST_OTHERS); j < total && (j < i || taken < WANTED_OTHERS); j++)
            if (j != i)
                others[taken++] = finished[j];
        judge(finished[i], others, taken);
    }
}
