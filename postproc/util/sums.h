/* Sums that a damaged profile cannot overflow. */
#ifndef HR_POSTPROC_UTIL_SUMS_H
#define HR_POSTPROC_UTIL_SUMS_H

#include <stdint.h>

/* Of two counts that are not negative. It stops at INT64_MAX. */
static inline int64_t hr_saturating_add(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

#endif
