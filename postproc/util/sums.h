/* Sums that a damaged profile cannot overflow. */
#ifndef HR_POSTPROC_UTIL_SUMS_H
#define HR_POSTPROC_UTIL_SUMS_H

#include <math.h>
#include <stdint.h>

/* Of two counts that are not negative. It stops at INT64_MAX. */
static inline int64_t hr_saturating_add(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* The same for counts that may be unknown, which is -1. So then is the sum. */
static inline int64_t hr_add_known(int64_t a, int64_t b) {
    return a < 0 || b < 0 ? -1 : hr_saturating_add(a, b);
}

/* A count as a double, with NaN for unknown. */
static inline double hr_amount(int64_t count) { return count < 0 ? NAN : (double)count; }

#endif
