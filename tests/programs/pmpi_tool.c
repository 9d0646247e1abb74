/* Another PMPI tool, which prints how many sums each rank made. */
#include <mpi.h>
#include <stdio.h>

static int sums;

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
    sums++;
    return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Init(int *count, char ***arguments) {
    sums = 100;
    return PMPI_Init(count, arguments);
}

int MPI_Finalize(void) {
    printf("tool %d\n", sums - 100);
    fflush(stdout);
    return PMPI_Finalize();
}
