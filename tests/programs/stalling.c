/* Three ranks that never end: the first is stuck in a call, the second polls for a message that
 * does not come, and the third goes on making calls. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank, found = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Recv(&found, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    while (!found) {
        usleep(20000);
        if (rank == 1)
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        else
            MPI_Barrier(MPI_COMM_SELF);
    }
    return MPI_Finalize();
}
