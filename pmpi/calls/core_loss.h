/* Tells whether a delay in a loop of polls was only time in which another process had the core. */
#ifndef HR_PMPI_CORE_LOSS_H
#define HR_PMPI_CORE_LOSS_H

#include "runtime/api.h"

/* What the kernel last said of the thread. */
struct hr_core_reading {
    int64_t ticks;
    int64_t wall_ns, cpu_ns;
    long sleeps;
};

void hr_read_core(struct hr_core_reading *reading, int64_t now);

/* So that no earlier loss is set against the next delay. */
HR_INLINE void hr_keep_core_reading_fresh(struct hr_core_reading *reading, int64_t now) {
    enum { FRESH_TICKS = 1 << 21 }; /* Under a millisecond. */
    if (HR_UNLIKELY(now - reading->ticks > FRESH_TICKS))
        hr_read_core(reading, now);
}

/* For a delay, in ticks, that has just ended. */
bool hr_only_lost_core(struct hr_core_reading *reading, int64_t delay, int64_t now);

#endif
