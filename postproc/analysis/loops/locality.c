#include "postproc/analysis/loops/locality.h"

#include <math.h>

/* Misses begin before a cache is full, since pages map onto its sets unevenly, and some hits go on
 * well after. L1 is indexed within a page, so its edge is sharp. In multiples of the capacity: */
static const struct {
    double first_misses, only_misses;
} edges[HR_IN_MEMORY] = {{0.9, 1.3}, {0.7, 2}, {0.6, 2.5}};

static double bytes_on_cache(struct hr_working_set set, double sharers) {
    return fmin(set.thread_bytes * sharers, set.rank_bytes * fmax(sharers / set.threads, 1));
}

static double missing_share(struct hr_working_set set, const struct hr_thread_share *share,
                            enum hr_data_level cache) {
    if (isnan(share->capacity_bytes[cache]))
        return 1;
    double fill = bytes_on_cache(set, share->sharers[cache]) / share->capacity_bytes[cache];
    double missing = log(fill / edges[cache].first_misses) /
                     log(edges[cache].only_misses / edges[cache].first_misses);
    return fmin(fmax(missing, 0), 1);
}

struct hr_locality hr_locality_of(struct hr_working_set set, const struct hr_thread_share *share) {
    struct hr_locality locality = {HR_IN_L1, 0};
    double arriving = 1; /* The share that missed in all nearer caches. */
    for (enum hr_data_level level = HR_IN_L1; level < HR_DATA_LEVEL_COUNT; level++) {
        double passing =
            level < HR_IN_MEMORY ? fmin(missing_share(set, share, level), arriving) : 0;
        locality.byte_s += (arriving - passing) / share->bytes_per_s[level];
        if (arriving >= 0.5)
            locality.level = level;
        arriving = passing;
    }
    return locality;
}
