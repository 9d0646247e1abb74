/* Reads PAPI's definition of a preset as a weight for each of its events. */
#ifndef HR_WEIGHTS_H
#define HR_WEIGHTS_H

#include "runtime/probes/counters/events.h"

/* `derived` and `postfix` are as in PAPI_event_info_t, such as "DERIVED_POSTFIX" and
 * "N0|N1|2|*|+|". False for what is no sum with whole weights, such as a ratio or a rate. */
bool hr_find_weights(const char *derived, const char *postfix, int term_count,
                     int64_t weights[HR_MAX_TERMS]);

#endif
