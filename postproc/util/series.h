/* One quantity over repeated runs. */
#ifndef HR_POSTPROC_UTIL_SERIES_H
#define HR_POSTPROC_UTIL_SERIES_H

#include <stddef.h>

/* All zeros is an empty series. */
struct hr_series {
    size_t count;
    double mean, min, max;
    double squares; /* Sum of the squared distances from the mean. */
};

/* NaN, an unknown value, is left out. */
void hr_series_add(struct hr_series *series, double value);

/* NaN for an empty series. */
double hr_series_mean(const struct hr_series *series);

/* The sample standard deviation; NaN for fewer than two values. */
double hr_series_deviation(const struct hr_series *series);

/* Of at least one value. It reorders them. */
double hr_median(double *values, size_t count);

#endif
