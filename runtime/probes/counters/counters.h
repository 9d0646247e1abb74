/* Counters for each thread: exact totals over the window, and from the sampler an estimate of
 * their useful part. */
#ifndef HR_COUNTERS_H
#define HR_COUNTERS_H

#include "runtime/probes/raw_sample.h"
#include "runtime/threads/probe.h"

extern struct hr_probe hr_counters_probe;

/* Gives a sample what each rose by in the CPU time that it stands for, by its id in /counters. For
 * the signal handler. */
void hr_counters_sample(struct hr_slot *slot, struct hr_raw_sample *sample);

bool hr_counters_in_use(void);

#endif
