/* Every thread spends 0.1 s of CPU time in `even`, and the main thread of the last rank another
 * 0.3 s in a function called NAME, unless there is an argument. Each thread prints its PUs. */
#include "burn.h"

#include <sched.h>
#include <stdio.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#ifndef NAME
#define NAME uneven
#endif

BURNER(even)
BURNER(NAME)

static void print_binding(void) {
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    for (int pu = 0; pu < CPU_SETSIZE; pu++)
        if (CPU_ISSET(pu, &set))
            printf("%d\n", pu);
}

int main(int argc, char **argv) {
    (void)argv;
    int rank = 0, ranks = 1;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
#pragma omp parallel
    {
        even(0.1);
        print_binding();
    }
    if (rank == ranks - 1 && argc == 1)
        NAME(0.3);
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return 0;
}
