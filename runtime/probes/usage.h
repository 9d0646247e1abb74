/* What the kernel counts for a thread, summed over the threads that have had its slot. */
#ifndef HR_USAGE_H
#define HR_USAGE_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_usage_probe;

/* As of the last time that the thread was accounted. The PU is -1 if it is unknown. */
int64_t hr_usage_cpu_ns(const struct hr_slot *slot);
int hr_usage_last_pu(const struct hr_slot *slot);

/* How often a thread of this process has been put on a CPU so far, or -1. */
int64_t hr_turns_on_cpu(pid_t tid);

#endif
