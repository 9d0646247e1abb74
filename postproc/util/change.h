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
    double scatter, counting; /* The two kinds of noise, of which `sigma` is the larger. */
    size_t runs[2];           /* Before and after. */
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
 * tests by weight. Reorders `tests`. Returns the bar: a test passed if its p-value is at most
 * hr_level_of(bar, weight). */
double hr_judge_together(struct hr_significance_test *tests, size_t count);
double hr_level_of(double bar, double weight);

/* The smallest difference that these runs tell from noise at this level. NaN without repeats. */
double hr_noise_limit(const struct hr_change *change, double level);

enum { HR_MOST_RUNS_TO_TELL = 1000 };

/* The runs on each side that would tell a true `difference` from this noise four times in five, and
 * at least one more than the shorter side has. 0 if HR_MOST_RUNS_TO_TELL would not do. */
size_t hr_runs_to_tell(const struct hr_change *change, double difference, double level);

/* The chance of so many of all failures falling to the runs after, if both sides fail alike:
 * Fisher's exact test. */
double hr_chance_of_failures(size_t failed_before, size_t runs_before, size_t failed_after,
                             size_t runs_after);

#endif
