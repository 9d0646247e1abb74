/* Runs a region for longer than the first save takes to come, and then starts MPI. In the window,
 * that region runs once more, for 0.1 s. */
#include "nap.h"

#include <mpi.h>

static __attribute__((noinline)) void region(long milliseconds) {
#pragma omp parallel num_threads(2)
    nap(milliseconds);
}

int main(int argc, char **argv) {
    region(1200);
    MPI_Init(&argc, &argv);
    region(100);
    return MPI_Finalize();
}
