/* The events that the kernel has names for on every CPU, under the names that PAPI gives them. */
#ifndef HR_GENERIC_EVENTS_H
#define HR_GENERIC_EVENTS_H

#include "runtime/probes/counters/events.h"

/* False if there is none of that name. `name` is spelt as PAPI spells it. */
bool hr_generic_formula(const char *name, struct hr_formula *formula);

#endif
