/* By default, a thread that has had many samples gets them less often. The pause grows with its CPU
 * time, so that a longer run still gives truer shares than a shorter one.
 *
 * The kernel's tick comes to all cores at once, so threads that wait for each other pay for their
 * samples together. To keep it so, the ticks that count are chosen by the node's clock. Safe in a
 * signal handler. */
#ifndef HR_THINNING_H
#define HR_THINNING_H

#include "runtime/base/base.h"

/* What a thread has done so far. Only sums may decide: a rate that followed the program's state
 * would favour some states. */
struct hr_thread_past {
    int64_t sampled_ns;
    int64_t system_ns; /* In the kernel. */
    int64_t failed_polls;
    bool useful_cpu_is_guessed;
};

/* From the period with this number on the node's clock, to the next in which to sample. */
int hr_periods_to_next_sample(struct hr_thread_past past, int64_t period_number);

#endif
