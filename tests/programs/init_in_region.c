/* MPI starts inside a region, after its worker has waited for long. It then waits for 100 ms. */
#include "nap.h"

#include <mpi.h>

int main(void) {
    int level;
#pragma omp parallel num_threads(2)
#pragma omp master
    {
        nap(300);
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
        nap(100);
    }
    return MPI_Finalize();
}
