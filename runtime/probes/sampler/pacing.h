/* Signs that a thread paces itself by the clock, for systems on which only the tick can sample it.
 */
#ifndef HR_PACING_H
#define HR_PACING_H

#include "runtime/probes/process_count.h"

#include <time.h>

struct hr_pacing {
    /* Its exact CPU time, and what the ticks that found it on a CPU make of that. */
    struct hr_process_count cpu_ns, ticked_ns;
    int64_t samples, looks, fresh_times;
};

void hr_pacing_begin_thread(struct hr_pacing *pacing);
void hr_pacing_reset(struct hr_pacing *pacing);

/* A thread that sleeps until its next step is found by every tick, or by none. */
void hr_count_ticks(struct hr_pacing *pacing, clockid_t cpu_clock, bool counts);
bool hr_ticks_miss_cpu_time(const struct hr_pacing *pacing, int64_t tick_ns);

/* One that spins keeps a fresh time of day on its stack. The first is for a sample's handler. */
void hr_look_for_pacing(struct hr_pacing *pacing, uintptr_t sp, uintptr_t stack_low,
                        uintptr_t stack_high);
bool hr_watches_the_clock(const struct hr_pacing *pacing);

#endif
