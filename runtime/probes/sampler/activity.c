#include "runtime/probes/sampler/activity.h"

#include "runtime/base/clock.h"
#include "runtime/base/readable.h"
#include "runtime/base/ticked_clocks.h"

/* Of the kernel's ticks since the last sample, which need not be just one. */
enum ticks_in_kernel { NO_TICK, SOME_TICKS, MOST_TICKS };

static enum ticks_in_kernel count_ticks(struct hr_activity_history *history) {
    enum { SHORTEST_TICK_NS = 1000000 };
    int64_t user_ns = hr_nanoseconds(hr_ticked_clock(HR_THIS_THREADS_CLOCK, HR_USER_ONLY));
    int64_t system_ns =
        hr_nanoseconds(hr_ticked_clock(HR_THIS_THREADS_CLOCK, HR_USER_AND_SYSTEM)) - user_ns;
    int64_t more_user_ns = user_ns - history->user_ns;
    int64_t more_system_ns = system_ns - history->system_ns;
    history->user_ns = user_ns;
    history->system_ns = system_ns;
    if (more_system_ns > 0 && more_system_ns >= more_user_ns)
        return MOST_TICKS;
    return more_system_ns > SHORTEST_TICK_NS / 2 ? SOME_TICKS : NO_TICK;
}

enum hr_activity hr_activity_of(const ucontext_t *context, struct hr_activity_history *history,
                                struct hr_kernel_call *call) {
    enum ticks_in_kernel in_kernel = count_ticks(history);
    history->faults <<= 1;
    if (hr_returns_from_call(context, hr_read_bytes, call))
        return HR_CALLS_SYSTEM;
    enum hr_retry retry = hr_retry_of(context, hr_read_bytes);
    history->faults |= (retry == HR_RETRIES && in_kernel != NO_TICK) ||
                       (retry == HR_RESUMES_COPY && in_kernel == MOST_TICKS);
    /* The kernel leaves with interrupts off, and books a tick that falls due meanwhile to the
     * program. Amid faults, a second try shows that the time was a fault's all the same. */
    bool faults = history->faults & 1 || (history->faults && retry == HR_RETRIES);
    return faults ? HR_FAULTS : HR_COMPUTES;
}
