/* A program that paces itself by the clock can be in the same place at each of the kernel's ticks.
 *
 * So now and then a free clock runs beside the tick. While the two disagree about a thread, the
 * free clock takes that thread's samples. Where there is no such clock, signs of pacing give a
 * note. */
#ifndef HR_LOCK_STEP_H
#define HR_LOCK_STEP_H

#include "runtime/probes/sampler/agreement.h"
#include "runtime/threads/probe.h"

extern struct hr_probe hr_lock_step_probe;

int64_t hr_tick_ns(void);
int64_t hr_free_period_ns(void);

/* These are safe in a signal handler. */

/* For a signal that found the calling thread in user mode. */
void hr_check_for_lock_step(const struct hr_slot *slot, enum hr_sample_clock clock, uintptr_t pc,
                            uintptr_t sp);

/* Whether a free clock runs for the thread. It must then be sampled at every tick. */
bool hr_has_free_clock(const struct hr_slot *slot);

/* The clock that takes the thread's samples in user mode just now. */
enum hr_sample_clock hr_clock_in_charge(const struct hr_slot *slot);

void hr_stop_free_clocks(void);

#endif
