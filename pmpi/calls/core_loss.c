#include "pmpi/calls/core_loss.h"

#include <sys/resource.h>

void hr_read_core(struct hr_core_reading *reading, int64_t now) {
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    *reading = (struct hr_core_reading){.ticks = now,
                                        .wall_ns = hr_nanoseconds(CLOCK_MONOTONIC),
                                        .cpu_ns = hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID),
                                        .sleeps = usage.ru_nvcsw};
}

bool hr_only_lost_core(struct hr_core_reading *reading, int64_t delay, int64_t now) {
    enum { SWITCHING_TICKS = 1 << 18 }; /* What the kernel and a sample may take of the delay. */
    struct hr_core_reading before = *reading;
    hr_read_core(reading, now);
    int64_t wall_ns = hr_max(reading->wall_ns - before.wall_ns, 1);
    int64_t lost_ns = wall_ns - (reading->cpu_ns - before.cpu_ns);
    int64_t lost = (int64_t)((__int128)(now - before.ticks) * lost_ns / wall_ns);
    return reading->sleeps == before.sleeps && delay - lost < hr_min(delay / 2, SWITCHING_TICKS);
}
