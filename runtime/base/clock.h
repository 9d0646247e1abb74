/* The clock of the measured window, in ticks. It stands still outside the window and in pauses, so
 * no other code has to leave those times out. Reading it is safe in a signal handler. */
#ifndef HR_CLOCK_H
#define HR_CLOCK_H

#include "runtime/base/arch/arch.h"
#include "runtime/base/base.h"

#include <time.h>

struct hr_clock {
    /* Running: what to take from the raw clock. Stopped: the complement of the time. One word, so
     * that no thread sees half a change. */
    _Alignas(HR_CACHE_LINE) int64_t setting;
    int64_t
        cycle_offset; /* `setting` while it runs and counts cycles, else -1: one test for both. */
    bool counts_cycles;
};
HR_EXPORT extern struct hr_clock hr_clock;

/* -1 if the clock is gone, as that of a dead thread is. */
static inline int64_t hr_nanoseconds(clockid_t clock) {
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? time.tv_sec * INT64_C(1000000000) + time.tv_nsec : -1;
}

HR_INLINE int64_t hr_raw_ticks(void) {
    return HR_UNLIKELY(!hr_clock.counts_cycles) ? hr_nanoseconds(CLOCK_MONOTONIC)
                                                : hr_read_cycles();
}

HR_INLINE bool hr_clock_runs(void) { return HR_LOAD(hr_clock.setting) >= 0; }

HR_INLINE int64_t hr_now(void) {
    int64_t offset = HR_LOAD(hr_clock.cycle_offset);
    if (!HR_UNLIKELY(offset < 0))
        return hr_read_cycles() - offset;
    int64_t setting = HR_LOAD(hr_clock.setting);
    return setting < 0 ? ~setting : hr_raw_ticks() - setting;
}

/* Chooses the source. Later calls do nothing. */
void hr_clock_choose(void);

void hr_clock_run(bool run);

/* Measured from hr_clock_choose until now, so it gets better as the run goes on. */
double hr_seconds_per_tick(void);

#endif
