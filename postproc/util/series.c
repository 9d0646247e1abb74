#include "postproc/util/series.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Welford's update, which stays exact when the spread is tiny beside the mean. */
void hr_series_add(struct hr_series *series, double value) {
    if (isnan(value))
        return;
    series->min = series->count ? fmin(series->min, value) : value;
    series->max = series->count ? fmax(series->max, value) : value;
    series->count++;
    double step = value - series->mean;
    series->mean += step / (double)series->count;
    series->squares += step * (value - series->mean);
}

double hr_series_mean(const struct hr_series *series) { return series->count ? series->mean : NAN; }

double hr_series_deviation(const struct hr_series *series) {
    return series->count > 1 ? sqrt(series->squares / (double)(series->count - 1)) : NAN;
}

double hr_median(double *values, size_t count) { return gsl_stats_median(values, 1, count); }
