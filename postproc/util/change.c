#include "postproc/util/change.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

/* How many standard errors a difference is, where an error of 0 is possible. */
static double in_errors(double difference, double error) {
    return difference == 0 ? 0 : fmin(fabs(difference) / error, 1e6);
}

struct hr_change hr_change_between(const struct hr_series *before, const struct hr_series *after,
                                   double quantum) {
    struct hr_change change = {hr_series_mean(after) - hr_series_mean(before),
                               NAN,
                               NAN,
                               NAN,
                               NAN,
                               NAN,
                               {before->count, after->count}};
    if (before->mean > 0)
        change.relative = change.difference / before->mean;
    double n0 = (double)before->count, n1 = (double)after->count, freedom = n0 + n1 - 2;
    if (isnan(change.difference) || freedom < 1)
        return change;

    double observed = sqrt((before->squares + after->squares) / freedom);
    double counting = sqrt(quantum * (n0 * before->mean + n1 * after->mean) / (n0 + n1));
    change.scatter = observed;
    change.counting = counting;
    change.sigma = fmax(observed, counting);

    /* The change must exceed both the scatter of the runs and the counting noise of the samples.
     * The first is estimated from a few runs, so it gets Student's test. The second is known, so it
     * gets the normal one. */
    double to_error = sqrt(1 / n0 + 1 / n1);
    change.p_value =
        fmax(gsl_cdf_tdist_Q(in_errors(change.difference, observed * to_error), freedom),
             gsl_cdf_ugaussian_Q(in_errors(change.difference, counting * to_error)));
    return change;
}

static int by_evidence(const void *left, const void *right) {
    const struct hr_significance_test *a = left, *b = right;
    double a_ratio = a->p_value / a->weight, b_ratio = b->p_value / b->weight;
    return (a_ratio > b_ratio) - (a_ratio < b_ratio);
}

double hr_judge_together(struct hr_significance_test *tests, size_t count) {
    if (!count)
        return NAN;
    qsort(tests, count, sizeof *tests, by_evidence);
    double weight_left = 0, bar = 0;
    for (size_t i = 0; i < count; i++)
        weight_left += tests[i].weight;
    bool passing = true;
    for (size_t i = 0; i < count; i++) {
        if (passing)
            bar = HR_FALSE_ALARM_RATE / fmax(weight_left, tests[i].weight);
        passing = passing && tests[i].p_value <= bar * tests[i].weight;
        *tests[i].beyond_noise = passing;
        weight_left -= tests[i].weight;
    }
    return bar;
}

double hr_level_of(double bar, double weight) { return fmin(bar * weight, HR_FALSE_ALARM_RATE); }

/* The difference that passes both tests with the chance `power`. */
static double difference_told(const struct hr_change *change, double n0, double n1, double level,
                              double power) {
    double freedom = n0 + n1 - 2;
    double by_scatter = gsl_cdf_tdist_Qinv(level, freedom) * change->scatter;
    double by_counting = gsl_cdf_ugaussian_Qinv(level) * change->counting;
    return (fmax(by_scatter, by_counting) + gsl_cdf_tdist_Pinv(power, freedom) * change->sigma) *
           sqrt(1 / n0 + 1 / n1);
}

double hr_noise_limit(const struct hr_change *change, double level) {
    if (isnan(change->p_value))
        return NAN;
    return difference_told(change, (double)change->runs[0], (double)change->runs[1], level, 0.5);
}

size_t hr_runs_to_tell(const struct hr_change *change, double difference, double level) {
    size_t fewer = change->runs[0] < change->runs[1] ? change->runs[0] : change->runs[1];
    for (size_t runs = fewer + 1; !isnan(change->p_value) && runs <= HR_MOST_RUNS_TO_TELL; runs++)
        if (difference_told(change, fmax((double)runs, (double)change->runs[0]),
                            fmax((double)runs, (double)change->runs[1]), level,
                            0.8) <= fabs(difference))
            return runs;
    return 0;
}

double hr_chance_of_failures(size_t failed_before, size_t runs_before, size_t failed_after,
                             size_t runs_after) {
    size_t failed = failed_before + failed_after;
    return failed_after ? gsl_cdf_hypergeometric_Q(failed_after - 1, failed,
                                                   runs_before + runs_after - failed, runs_after)
                        : 1;
}
