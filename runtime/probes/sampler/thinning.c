#include "runtime/probes/sampler/thinning.h"

static const int64_t FULL_RATE_NS = 4000000000;
enum { THINNEST = 3, LOT_BITS = 16 };

/* Telling the kernel's time from the program's needs a sample at every tick. So do untimed polls,
 * which save more than the samples cost, and telling in which state a thread lost its core. */
static bool needs_every_tick(struct hr_thread_past past) {
    enum { TELLING_PART = 32, NS_FOR_EACH_POLL = 10000 };
    return past.system_ns > past.sampled_ns / TELLING_PART ||
           past.failed_polls > past.sampled_ns / NS_FOR_EACH_POLL || past.useful_cpu_is_guessed;
}

static uint64_t scrambled(uint64_t number) {
    for (int round = 0; round < 3; round++)
        number = hr_spread(number ^ number >> 32, 64);
    return number;
}

/* Equal steps round a circle spread the low lots evenly, but a program can fall in step with any
 * one size of step. So each series of periods has a size and a start of its own. */
static int64_t lot_of(int64_t period_number) {
    enum { SERIES = 61 };
    const uint64_t percent = UINT64_MAX / 100;
    uint64_t chance = scrambled((uint64_t)(period_number / SERIES));
    uint64_t step = 27 * percent + chance % (16 * percent);
    return (int64_t)((scrambled(chance) + (uint64_t)(period_number % SERIES) * step) >>
                     (64 - LOT_BITS));
}

/* A thread with a lower rate takes some of the ticks that one with a higher rate does. */
int hr_periods_to_next_sample(struct hr_thread_past past, int64_t period_number) {
    if (past.sampled_ns <= FULL_RATE_NS || needs_every_tick(past))
        return 1;
    int64_t lots = (FULL_RATE_NS << LOT_BITS) / hr_min(past.sampled_ns, THINNEST * FULL_RATE_NS);
    int periods = 1;
    while (lot_of(period_number + periods) >= lots)
        periods++;
    return periods;
}
