/* How often to visit the threads: often in a run's first seconds, so that a short run has enough
 * samples, and from then on as a fixed share of one core allows. Times are in nanoseconds. */
#ifndef HR_PACE_H
#define HR_PACE_H

#include "runtime/base/base.h"

struct hr_pace {
    int64_t start;
    int64_t last_look;    /* When a thread last seemed to have waited; 0 for never. */
    int64_t last_blocked; /* When a thread was last found newly blocked; 0 for never. */
    int64_t cost; /* A running mean, so that the pause does not depend on what was just seen. */
};

static inline struct hr_pace hr_first_pace(int64_t now) { return (struct hr_pace){.start = now}; }

/* After a round of visits that took `cost` of CPU time. The pause is random, so that the visits
 * keep step with no loop of the program's. While no thread waits at all, it is HR_WITH_NEXT_TICK.
 */
int64_t hr_next_pause(struct hr_pace *pace, int64_t now, int64_t cost, bool found_blocked);

#endif
