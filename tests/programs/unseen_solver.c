/* A library in which rank 1 waits for rank 0. With -DSTATIC_MPI it only holds a text of MPICH's,
 * and with -DOWN_MPI it passes for an MPI. With -fopenmp it runs a region. -DSTUBS makes a
 * stand-in for MPI, as serial builds of solvers have, which -DCALLS_STUBS needs. */
#include "burn.h"

#include <stdlib.h>

BURNER(work)

#ifdef STATIC_MPI
const char *setting = "MPIR_CVAR_BCAST_MIN_PROCS";

void solve(void) { work(0.02); }
#elif defined OWN_MPI
int PMPI_Get_version(void) { return 0; }

void solve(void) { work(0.1); }
#elif defined STUBS
int MPI_Barrier(int world) { return world + 1; }
#elif defined CALLS_STUBS
int MPI_Barrier(int world);

void solve(void) {
    if (MPI_Barrier(7) != 8)
        abort();
}
#elif defined _OPENMP
void solve(void) {
#pragma omp parallel num_threads(2)
    work(0.2);
}
#else
#include <mpi.h>

void solve(void) {
    int rank, host_has_mpi;
    MPI_Initialized(&host_has_mpi);
    if (!host_has_mpi)
        MPI_Init(NULL, NULL);
    /* A host can have its own copy of the handle's object, which this library must not name. */
    MPI_Comm world = MPI_Comm_f2c(WORLD);
    MPI_Comm_rank(world, &rank);
    work(rank == 0 ? 0.2 : 0);
    MPI_Barrier(world);
    /* Calls that need no wrapper are no sign of any that passed it by. */
    for (double end = MPI_Wtime() + 0.1; MPI_Wtime() < end;)
        MPI_Comm_rank(world, &rank);
    if (!host_has_mpi)
        MPI_Finalize();
}
#endif
