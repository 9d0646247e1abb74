/* Rules for sampled figures on which the runtime and its readers must agree. */
#ifndef HR_FORMAT_SAMPLED_H
#define HR_FORMAT_SAMPLED_H

#include "runtime/format/states.h"

#include <math.h>
#include <stdint.h>

/* The bins of /mpi_sites.sizes, and of the requests in /files. */
static inline __attribute__((always_inline)) int hr_size_class(int64_t bytes) {
    int bin = (64 - __builtin_clzll(2 * (uint64_t)bytes + 1)) / 2;
    return bin < HR_SIZE_BINS ? bin : HR_SIZE_BINS - 1;
}

/* How far so many looks at a blocked thread may be scaled up to meet the kernel's total. Chance
 * explains some, and brief waits are missed more often. The rest is not theirs to explain. */
static inline double hr_most_scale(double samples) { return 1.5 + 3 / sqrt(fmax(samples, 1)); }

#endif
