/* Tells a change between two sets of repeated runs from their noise. */
#ifndef HR_POSTPROC_UTIL_CHANGE_H
#define HR_POSTPROC_UTIL_CHANGE_H

#include "postproc/util/series.h"

#include <stdbool.h>

/* The chance that a whole comparison of a build with itself calls anything slower. */
#define HR_FALSE_ALARM_RATE 0.02

struct hr_change {
    double difference; /* After less before. */
    double relative;   /* As a fraction of before; NaN if that is 0. */
    double sigma;      /* The noise of one run, in the unit of the values; NaN without repeats. */
    double p_value;    /* One-sided, in the direction of the change; NaN without repeats. */
};

/* `quantum` is the value that one sample stands for, or 0 for a quantity that is not sampled. A
 * value made of k samples is taken to be uncertain by at least the square root of k. */
struct hr_change hr_change_between(const struct hr_series *before, const struct hr_series *after,
                                   double quantum);

/* One of the tests of a comparison. Its `weight` must not depend on the direction of its change. */
struct hr_significance_test {
    double p_value, weight;
    bool *beyond_noise;
};

/* Sets each `*beyond_noise` by Holm's weighted method, which shares HR_FALSE_ALARM_RATE among the
 * tests by weight. Reorders `tests`. */
void hr_judge_together(struct hr_significance_test *tests, size_t count);

#endif
