/* What inlined.c and inlined_other.c share. */
#ifndef INLINED_H
#define INLINED_H

#include "burn.h"

#define INLINED static inline __attribute__((always_inline))

/* Spends that much CPU time on the line on which it stands. */
#define SPIN(seconds)                                                                              \
    for (volatile double x = 1, end = cpu_seconds() + (seconds); cpu_seconds() < end;)             \
        for (int i = 0; i < 50000; i++)                                                            \
    x = x * 0.999999 + 1e-9

INLINED void in_header(double seconds) { /* defines in_header */
    SPIN(seconds);                       /* in in_header */
}

void elsewhere(double seconds);

#endif
