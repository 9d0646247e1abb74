/* Tells a first touch of memory from a repeated page fault. Safe in a signal handler. */
#ifndef HR_PROBES_MEMORY_REPEATS_H
#define HR_PROBES_MEMORY_REPEATS_H

#include "runtime/base/base.h"

/* One thread's, as of its last sample in a page fault. It starts as zeros. */
struct hr_fault_history {
    int64_t peak_kibibytes, faults;
};

/* For the calling thread's sample in a page fault: whether most of its faults since the last such
 * sample left the peak of the process's memory where it was. */
bool hr_fault_repeats(struct hr_fault_history *history);

#endif
