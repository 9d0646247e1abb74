/* Reads PAPI's definition of a preset as a weight for each of its events, and a divisor. */
#ifndef HR_WEIGHTS_H
#define HR_WEIGHTS_H

#include "runtime/probes/counters/events.h"

/* `derived` and `postfix` are as in PAPI_event_info_t, such as "DERIVED_POSTFIX" and
 * "N0|N1|2|*|+|". False for what is no weighted sum, such as a ratio of events or a rate. */
bool hr_find_weights(const char *derived, const char *postfix, int term_count,
                     struct hr_formula *formula);

#endif
