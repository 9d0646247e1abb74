/* Two callers reach one leaf: `alpha` with three quarters of the work, and `beta` with a quarter,
 * by way of qsort and 200 levels of recursion. With -fopenmp the leaf runs on every thread.
 *
 * With -DWITH_MPI rank 1 sleeps instead, and rank 0 waits for it in one shared MPI_Barrier. Each
 * rank prints the seconds that it spent there under `alpha` and under `beta`. */
#include "burn.h"

#include <stdio.h>
#include <stdlib.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define KEPT __attribute__((noinline))
enum { STEPS = 20 };
static const double UNIT_S = 0.0103;
static volatile int after_call; /* Keeps a call from becoming a jump. */

#ifdef WITH_MPI
static int rank;
static double waited_s[4];

KEPT void leaf(int units) {
    if (rank == 1)
        nanosleep(&(struct timespec){.tv_nsec = (long)(units * UNIT_S * 1e9)}, NULL);
    waited_s[units] -= MPI_Wtime();
    MPI_Barrier(MPI_COMM_WORLD);
    waited_s[units] += MPI_Wtime();
}
#else
BURNER(burn)

static inline __attribute__((always_inline)) void leaf(int units) { burn(units * UNIT_S); }
#endif

KEPT void spread(int units) {
#pragma omp parallel
    {
        leaf(units);
        after_call = 1;
    }
    after_call = 1;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
KEPT void descend(int depth) {
    if (depth)
        descend(depth - 1);
    else
        spread(1);
    after_call = 1;
}

static int compare(const void *a, const void *b) {
    descend(200);
    return *(const int *)a - *(const int *)b;
}

KEPT void alpha(void) {
    spread(3);
    after_call = 1;
}

KEPT void beta(void) {
    int pair[2] = {2, 1};
    qsort(pair, 2, sizeof *pair, compare);
    after_call = pair[0];
}

int main(void) {
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    for (int step = 0; step < STEPS; step++) {
        alpha();
        beta();
    }
#ifdef WITH_MPI
    printf("%f %f\n", waited_s[3], waited_s[1]);
    MPI_Finalize();
#endif
    return 0;
}
