/* A timeline of fixed size. Our own thread notes every thread's totals now and then, and drops
 * every other point when they are too many, so the hot path does nothing for it. Callers hold
 * hr_slots_lock. */
#ifndef HR_TIMELINE_H
#define HR_TIMELINE_H

#include "runtime/core/base.h"
#include "runtime/profile/profile.h"

enum { HR_TIMELINE_POINTS = 64 };

struct hr_timeline_point {
    int64_t useful, mpi, thread_wait;
};

struct hr_slot;

void hr_timeline_restart(int64_t now);

/* Adds a point if one is due. Returns the nanoseconds until the next is. */
int64_t hr_timeline_advance(int64_t now, double seconds_per_tick);

/* Fills /timeline with the mean of these slots. */
void hr_timeline_collect(struct hr_profile *profile, int rank, struct hr_slot *const *slots,
                         size_t count, int64_t now, double seconds_per_tick);

#endif
