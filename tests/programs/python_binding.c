/* Stands in for mpi4py's extension module. */
#include <mpi.h>

int barrier(void) { return MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS; }
