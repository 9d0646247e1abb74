/* One rank, or thread, works for SECONDS and the other for a third of that. Then it ends as asked.
 * With MPI, rank 0 leaves a line in the buffer of the file "result", and rank 1 makes the file
 * "left" after MPI_Finalize.
 *
 *   closing SECONDS return|fail|quick|exec|kill
 */
#include "burn.h"

#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

BURNER(work)

static void on_child(int signal) { (void)signal, (void)!write(STDOUT_FILENO, "SIGCHLD\n", 8); }

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    double seconds = strtod(argv[1], NULL);
#ifdef WITH_MPI
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work(rank == 0 ? seconds : seconds / 3);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    FILE *file = fopen(rank == 0 ? "result" : "left", "w");
    if (!file || fputs("done\n", file) < 0)
        return 2;
#else
#pragma omp parallel num_threads(2)
    work(omp_get_thread_num() == 0 ? seconds : seconds / 3);
#endif
    signal(SIGCHLD, on_child);
    if (strcmp(argv[2], "quick") == 0)
        _exit(0);
    if (strcmp(argv[2], "exec") == 0)
        execlp("true", "true", (char *)NULL);
    if (strcmp(argv[2], "kill") == 0)
        raise(SIGTERM);
    return strcmp(argv[2], "fail") == 0;
}
