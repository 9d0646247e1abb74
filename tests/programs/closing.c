/* One rank, or thread, works for SECONDS and the other for a third of that. Then it ends as asked.
 * With MPI, rank 0 leaves a line in the buffer of the file "result", and rank 1 makes the file
 * "left" after MPI_Finalize.
 *
 *   closing SECONDS return|fail|quick|exec|kill|haunted
 *
 * "haunted" returns with standard input closed, and leaves behind a timer, a watchdog and a thread
 * that crashes. All three strike once the file "started" exists.
 */
#include "burn.h"

#include <omp.h>
#include <pthread.h>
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

static void *strike(void *crashes) {
    while (access("started", F_OK) != 0)
        usleep(1000);
    kill(getpid(), SIGALRM);
    if (crashes)
        abort();
    _exit(9);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    double seconds = strtod(argv[1], NULL);
    int rank = 0;
#ifdef WITH_MPI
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
    if (strcmp(argv[2], "haunted") == 0 && rank == 0) {
        pthread_create(&(pthread_t){0}, NULL, strike, NULL);
        pthread_create(&(pthread_t){0}, NULL, strike, argv);
        fputs("last words\n", fopen("last", "w"));
        close(STDIN_FILENO);
    }
    return strcmp(argv[2], "fail") == 0;
}
