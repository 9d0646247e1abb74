/* Resident memory that follows a known course for 1.5 s, in 50 steps.
 *
 *   memory_shapes leak     keeps 2 MiB more at each step, and frees it all at the end
 *   memory_shapes fill     touches 2 MiB more of one array at each step
 *   memory_shapes spike    holds 150 MiB for a moment
 *   memory_shapes killed   leaks until it holds 100 MiB, and then dies as the kernel would end it
 *   memory_shapes starved  leaks 8 MiB at each step, and crashes once malloc fails
 *
 * With MPI, rank 0 does nothing. */
#define _DEFAULT_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { STEPS = 50, STEP_NS = 30000000, MIB = 1 << 20, STEP_BYTES = 2 * MIB };

static char *volatile blocks[STEPS];

static void wait_for_step(struct timespec *next) {
    next->tv_sec += (next->tv_nsec + STEP_NS) / 1000000000;
    next->tv_nsec = (next->tv_nsec + STEP_NS) % 1000000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, next, NULL);
}

static void follow(const char *shape) {
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    if (strcmp(shape, "fill") == 0)
        blocks[0] = malloc((size_t)STEPS * STEP_BYTES);
    for (size_t step = 0; step < STEPS; step++, wait_for_step(&next))
        if (strcmp(shape, "leak") == 0 || strcmp(shape, "killed") == 0) {
            blocks[step] = memset(malloc(STEP_BYTES), 1, STEP_BYTES);
        } else if (strcmp(shape, "starved") == 0) {
            blocks[step] = memset(malloc((size_t)8 * MIB), 1, (size_t)8 * MIB);
        } else if (strcmp(shape, "fill") == 0) {
            memset(blocks[0] + step * STEP_BYTES, 1, STEP_BYTES);
        } else if (strcmp(shape, "spike") == 0 && step == STEPS / 5) {
            blocks[0] = memset(malloc((size_t)150 * MIB), 1, (size_t)150 * MIB);
            free(blocks[0]);
            blocks[0] = NULL;
        }
    if (strcmp(shape, "killed") == 0)
        raise(SIGKILL);
    for (int step = 0; step < STEPS; step++)
        free(blocks[step]);
}

int main(int argc, char **argv) {
    int rank = 1;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    follow(argc > 1 && rank > 0 ? argv[1] : "");
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
