/* When threads are checked for lock-step with the kernel's tick. Free clocks cost about as much as
 * samples, so the pauses between checks grow with the run. Callers hold hr_slots_lock. */
#ifndef HR_CHECK_SCHEDULE_H
#define HR_CHECK_SCHEDULE_H

#include "runtime/base/base.h"

enum { HR_CHECK_NS = 300000000 };

struct hr_check_time {
    bool is_due;
    int64_t until_change_ns;
    int checks_begun;
};

/* The first check begins now. */
void hr_restart_check_schedule(void);

struct hr_check_time hr_follow_check_schedule(bool begins_now);

#endif
