/* Uneven programs, run whole or without one of their functions. Prints the seconds taken.
 *
 *   worth one-phase|two-phases|threads|rotating FUNCTION|none [sleep]
 *
 * With `sleep`, work takes a known time however busy the machine is. */
#include "nap.h"

#include <mpi.h>
#include <omp.h>
#include <stdbool.h>

enum { STEPS = 40, SLEEPING_STEPS = 8, OPERATIONS = 1000000 };
static int rank, step;
static bool sleeps;
static const char *left_out;
static volatile double sink;

static inline __attribute__((always_inline)) void work(int units) {
    double x = units;
    for (int i = 0; !sleeps && i < units * OPERATIONS; i++)
        x = x * 0.999999 + 1e-9;
    if (sleeps)
        nap(units * 7L);
    sink = x;
}

#define FUNCTION(name)                                                                             \
    __attribute__((noinline)) void name(int units) {                                               \
        if (strcmp(left_out, #name) != 0)                                                          \
            work(units);                                                                           \
    }
FUNCTION(common)
FUNCTION(on_slow)
FUNCTION(small_on_slow)
FUNCTION(on_fast)

static void meet(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    sink = 0;
}

/* The slow one has 14 units and the fast one 9. Without `on_slow`, the fast one sets the pace. */
static void uneven(bool is_slow) {
    common(4);
    if (is_slow) {
        on_slow(8);
        small_on_slow(2);
    } else {
        on_fast(5);
    }
}

static void one_phase(void) {
    uneven(rank == 1);
    meet();
}

/* Rank 0 is the fast one in all, but rank 1 waits for its `on_fast`. */
static void two_phases(void) {
    common(2);
    if (rank == 0)
        on_fast(4);
    meet();
    common(2);
    if (rank == 1)
        on_slow(7);
    meet();
}

static void threads(void) {
#pragma omp parallel num_threads(2)
    uneven(omp_get_thread_num() == 1);
}

/* Totals are even, so only a range can be known. */
static void rotating(void) {
    uneven((rank + step) % 2);
    meet();
}

int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    left_out = argv[2];
    sleeps = argc > 3;
    double start = MPI_Wtime();
    for (step = 0; step < (sleeps ? SLEEPING_STEPS : STEPS); step++)
        play((struct scenario[]){{"one-phase", one_phase},
                                 {"two-phases", two_phases},
                                 {"threads", threads},
                                 {"rotating", rotating},
                                 {0}},
             argv[1]);
    if (rank == 0)
        printf("Loop time of %.6f\n", MPI_Wtime() - start);
    return MPI_Finalize();
}
