/* An MPI job that ends badly.
 *
 *   ending HOW SECONDS
 *
 * Each rank prints its process id, and for SECONDS sleeps 0.1 s between barriers. Then the last
 * rank does as HOW says (abort, crash, exit, deadlock or finish) while the others go on to a
 * barrier. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void end(const char *how) {
    int never;
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (strcmp(how, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(how, "exit") == 0)
        exit(4);
    if (strcmp(how, "deadlock") == 0)
        MPI_Recv(&never, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 3)
        MPI_Abort(MPI_COMM_WORLD, 2);
    printf("%d\n", getpid());
    fflush(stdout);
    for (long step = (long)(strtod(argv[2], NULL) * 10); step > 0; step--) {
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == ranks - 1)
        end(argv[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
