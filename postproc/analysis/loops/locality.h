/* Which caches a loop's data fits in, and so how long a byte of it takes to fetch. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_LOCALITY_H
#define HR_POSTPROC_ANALYSIS_LOOPS_LOCALITY_H

#include "postproc/analysis/machine/sharing.h"

/* Data that is gone over again and again. */
struct hr_working_set {
    double thread_bytes;
    double rank_bytes; /* Of its `threads` together, which may share data. */
    int threads;
};

struct hr_locality {
    enum hr_data_level level; /* The farthest that serves at least half of it. */
    double byte_s;
};

/* The capacities in `share` must be known, but for that of an L3. */
struct hr_locality hr_locality_of(struct hr_working_set set, const struct hr_thread_share *share);

#endif
