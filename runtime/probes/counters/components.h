/* Counters of PAPI's other components than perf_event, such as rapl and sde. They count for a whole
 * node or process, and only PAPI can read them. So asking for one loads PAPI into the program, with
 * only the components that were named. For one thread at a time. */
#ifndef HR_COUNTERS_COMPONENTS_H
#define HR_COUNTERS_COMPONENTS_H

#include "runtime/probes/counters/choice.h"

/* Whether the name starts with such a component, as in "rapl:::". */
bool hr_names_component(const char *name);

/* Takes on a counter that does, or else one of the CPU's uncore. Sets its scope or its reason. */
void hr_add_component_counter(struct hr_chosen_counter *counter);

/* Starts those. `no_perf_events_because` is empty if perf_event_open works. */
void hr_start_component_counters(const char *no_perf_events_because);

/* Reads them, and adds their rise to their `total` if it `counts`, or gives them a reason. */
void hr_account_component_counters(bool counts);
bool hr_has_component_counters(void);

/* Why the counter's total would be wrong after a window of that length, or empty. */
const char *hr_component_counter_fault(const struct hr_chosen_counter *counter, double window_s);

#endif
