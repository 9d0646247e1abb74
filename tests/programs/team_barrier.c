/* A library whose first OpenMP call comes from a worker. */
#include "nap.h"

#include <omp.h>

void meet_team(void) {
    nap(omp_get_thread_num() == 0 ? 20 : 0);
#pragma omp barrier
    nap(0);
}
