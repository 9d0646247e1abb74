/* Both precisions of floating-point operations, on Intel CPUs with too few counters for both
 * presets. Each preset takes a counter for every vector length. But all are unit masks of one
 * event, FP_ARITH_INST_RETIRED, and a counter with several masks counts their sum. */
#ifndef HR_COUNTERS_PRECISIONS_H
#define HR_COUNTERS_PRECISIONS_H

#include "runtime/probes/counters/events.h"

enum { HR_WAYS_TO_MERGE = 2 };

/* A formula for the sum of the two. Each `way` takes fewer counters than the one before. False if
 * the formulas are not of that event. */
bool hr_merge_precisions(const struct hr_formula *doubles, const struct hr_formula *singles,
                         int way, struct hr_formula *sum);

#endif
