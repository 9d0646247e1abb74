/* Calls MPI through a wrapper that is inlined twice. Rank 0 waits 0.1 s at the first call and 0.3 s
 * at the second, while the others work. */
#include "inlined.h"

#include <mpi.h>

INLINED void meet(void) { MPI_Barrier(MPI_COMM_WORLD); } /* calls MPI */

INLINED void step(int rank) {
    SPIN(rank ? 0.3 : 0); /* works */
    meet();               /* second meeting */
}

int main(int argc, char **argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    SPIN(rank ? 0.1 : 0);
    meet();     /* first meeting */
    step(rank); /* steps */
    MPI_Finalize();
    return 0;
}
