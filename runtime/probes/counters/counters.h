/* Counters for each thread: exact totals over the window, and from the sampler an estimate of
 * their useful part. */
#ifndef HR_COUNTERS_H
#define HR_COUNTERS_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_counters_probe;

/* What each rose by since the last sample, by its id in /counters. For the signal handler. */
void hr_counters_sample(struct hr_slot *slot, enum hr_state state, float risen[HR_MAX_COUNTERS]);

bool hr_counters_in_use(void);

#endif
