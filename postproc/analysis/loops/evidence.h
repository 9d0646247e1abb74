/* What exact counts and hardware counters add to that which a loop's registers show. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_EVIDENCE_H
#define HR_POSTPROC_ANALYSIS_LOOPS_EVIDENCE_H

#include "postproc/analysis/loops/loops.h"

/* For one thread while it is in the loop. Unknown is NaN. */
struct hr_loop_evidence {
    double iterations_per_s, trip_count;
    /* By level, the bytes that missed in the cache before it. Prefetched ones may be left out. */
    double fetched_bytes_per_s[HR_DATA_LEVEL_COUNT];
};

/* From the best source that has each figure. */
struct hr_loop_evidence hr_evidence_on(const struct hr_run_model *run, const struct hr_loops *loops,
                                       const struct hr_loop *loop);

#endif
