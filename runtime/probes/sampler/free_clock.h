/* A second clock for samples, which the kernel's tick does not drive: a perf event on a thread's
 * CPU time. It raises the sampler's signal only in user mode, so it never ends a system call.
 *
 * It holds no descriptor. A mapping of one page keeps the event alive, which fork does not copy and
 * exec ends. */
#ifndef HR_FREE_CLOCK_H
#define HR_FREE_CLOCK_H

#include "runtime/base/base.h"

#include <signal.h>

/* Once, before the others, and after the counters have tried the seccomp filters. */
void hr_free_clocks_prepare(void);

/* Comes before each opening, for one thread at a time as in seccomp.h. False if the system forbids
 * it, or too many are open. */
bool hr_free_clock_may_open(void);

/* NULL if it fails. For our own thread, as the first call slows the caller's context switches for
 * good. */
void *hr_free_clock_open(pid_t thread, int64_t period_ns);

/* Takes NULL too. Safe in a signal handler. */
void hr_free_clock_close(void *clock);

/* Whether the system has refused one for a reason that will last. */
bool hr_free_clocks_are_forbidden(void);

static inline bool hr_is_from_free_clock(const siginfo_t *signal) {
    return signal->si_code == POLL_IN;
}

#endif
