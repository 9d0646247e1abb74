/* Beside its exact CPU time, the kernel books a tick to whatever that finds on a CPU. The C library
 * has no names for the clocks that hold those sums, CPUCLOCK_PROF and CPUCLOCK_VIRT. */
#ifndef HR_TICKED_CLOCKS_H
#define HR_TICKED_CLOCKS_H

#include <time.h>

enum hr_ticked_time { HR_USER_AND_SYSTEM, HR_USER_ONLY };

/* The exact clocks of the calling thread and process, in the form that pthread_getcpuclockid has.
 */
enum { HR_THIS_THREADS_CLOCK = -2, HR_THIS_PROCESS_CLOCK = -6 };

static inline clockid_t hr_ticked_clock(clockid_t exact, enum hr_ticked_time time) {
    return (exact & ~3) | (clockid_t)time;
}

#endif
