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
    struct hr_change change = {hr_series_mean(after) - hr_series_mean(before), NAN, NAN, NAN};
    if (before->mean > 0)
        change.relative = change.difference / before->mean;
    double n0 = (double)before->count, n1 = (double)after->count, freedom = n0 + n1 - 2;
    if (isnan(change.difference) || freedom < 1)
        return change;

    double observed = sqrt((before->squares + after->squares) / freedom);
    double counting = sqrt(quantum * (n0 * before->mean + n1 * after->mean) / (n0 + n1));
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

void hr_judge_together(struct hr_significance_test *tests, size_t count) {
    if (!count)
        return;
    qsort(tests, count, sizeof *tests, by_evidence);
    double weight_left = 0;
    for (size_t i = 0; i < count; i++)
        weight_left += tests[i].weight;
    bool passing = true;
    for (size_t i = 0; i < count; i++) {
        passing =
            passing && tests[i].p_value * weight_left <= HR_FALSE_ALARM_RATE * tests[i].weight;
        *tests[i].beyond_noise = passing;
        weight_left -= tests[i].weight;
    }
}
