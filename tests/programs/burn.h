/* Defines a function that spends a given CPU time in its own code, whatever the machine's speed. */
#ifndef BURN_H
#define BURN_H

#include <time.h>

static inline double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#define BURNER(name)                                                                               \
    __attribute__((noinline)) void name(double seconds) {                                          \
        volatile double x = __LINE__;                                                              \
        for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)                           \
            for (int i = 0; i < 50000; i++)                                                        \
                x = x * 0.999999 + 1e-9;                                                           \
    }

#endif
