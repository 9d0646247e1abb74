/* A library for a host that has no OpenMP. Its sum is right only if the region and the calls inside
 * it go to the same runtime. */
#include "nap.h"

#include <omp.h>

int team_sum(void) {
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
        nap(100L * (omp_get_thread_num() + 1));
#pragma omp barrier
        sum += omp_get_thread_num() + omp_get_num_threads();
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < 4; i++)
            nap(0);
    }
    return sum;
}
