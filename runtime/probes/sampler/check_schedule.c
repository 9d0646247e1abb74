#include "runtime/probes/sampler/check_schedule.h"

#include "runtime/base/clock.h"

enum { MS = 1000000, FIRST_CHECK_NS = 600 * MS, AGE_OVER_PAUSE = 5 };
static const int64_t SHORTEST_PAUSE_NS = 400 * (int64_t)MS, LONGEST_PAUSE_NS = 8000 * (int64_t)MS;

static int64_t start_ns, check_end_ns; /* On the monotonic clock. */
static int checks_begun;

void hr_restart_check_schedule(void) {
    start_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    check_end_ns = start_ns + FIRST_CHECK_NS;
}

struct hr_check_time hr_follow_check_schedule(bool begins_now) {
    int64_t now = hr_nanoseconds(CLOCK_MONOTONIC);
    int64_t next = check_end_ns + hr_clamp((check_end_ns - start_ns) / AGE_OVER_PAUSE,
                                           SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
    if (now >= next || begins_now) {
        check_end_ns = hr_max(check_end_ns, now + HR_CHECK_NS);
        checks_begun++;
    }
    bool is_due = now < check_end_ns;
    return (struct hr_check_time){is_due, (is_due ? check_end_ns : next) - now, checks_begun};
}
