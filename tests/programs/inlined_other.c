/* A function that only link-time optimisation can inline into inlined.c. */
#include "inlined.h"

__attribute__((always_inline)) inline void elsewhere(double seconds) { /* defines elsewhere */
    SPIN(seconds);                                                     /* in elsewhere */
}
