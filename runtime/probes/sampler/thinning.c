#include "runtime/probes/sampler/thinning.h"

static const int64_t FULL_RATE_NS = 4000000000;
enum { THINNEST = 3, LOT_BITS = 16 };

/* Telling the kernel's time from the program's needs a sample at every tick. So do untimed polls,
 * which save more than the samples cost. */
static bool needs_every_tick(struct hr_thread_past past) {
    enum { TELLING_PART = 32, NS_FOR_EACH_POLL = 10000 };
    return past.system_ns > past.sampled_ns / TELLING_PART ||
           past.failed_polls > past.sampled_ns / NS_FOR_EACH_POLL;
}

/* Multiples of the golden ratio spread evenly, and fall in step with no period. A thread with a
 * lower rate takes some of the ticks that one with a higher rate does. */
int hr_periods_to_next_sample(struct hr_thread_past past, int64_t period_number) {
    if (past.sampled_ns <= FULL_RATE_NS || needs_every_tick(past))
        return 1;
    int64_t lots = (FULL_RATE_NS << LOT_BITS) / hr_min(past.sampled_ns, THINNEST * FULL_RATE_NS);
    int periods = 1;
    while ((int64_t)hr_spread((uint64_t)(period_number + periods), LOT_BITS) >= lots)
        periods++;
    return periods;
}
