/* Estimates the CPU time that a thread uses in its useful state.
 *
 * Counting samples gets that wrong on a busy node. The scheduler hands out cores at the same tick
 * that takes the samples, so a thread gets its core, does a short step, and is always sampled in
 * the wait that follows. But between two samples the CPU time and the useful wall time are both
 * known exactly, and all that is left to decide is in which state the thread was off its core. */
#ifndef HR_USEFUL_CPU_H
#define HR_USEFUL_CPU_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_useful_cpu_probe;

/* For the thread itself, with its CPU time since the last sample. Safe in a signal handler. */
void hr_useful_cpu_sample(const struct hr_slot *slot, int64_t cpu_ns);

/* Likewise. Whether that decision has mattered for a telling part of its time. It is only good
 * while the thread seldom leaves its core twice between two samples. */
bool hr_useful_cpu_is_guessed(const struct hr_slot *slot);

#endif
