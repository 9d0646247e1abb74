/* Runs of one rank in which some honest sum of times is longer than the window. */
#include "burn.h"
#include "nap.h"

#include <mpi.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

BURNER(solve)

static void start(void) { MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0}); }

/* The window opens while a worker has long been waiting in a region. */
static void late_start(void) {
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        {
            nap(150);
            start();
        }
#pragma omp barrier
    }
}

/* The window is shorter than reading the kernel's clocks at its edges takes. */
static void pauses(void) {
    start();
    for (int i = 0; i < 100; i++) {
        MPI_Pcontrol(0);
        solve(0.002);
        MPI_Pcontrol(1);
    }
}

static void stopped(void) {
    start();
    pid_t self = getpid(), child = fork();
    if (child == 0) {
        kill(self, SIGSTOP);
        nap(200);
        _exit(kill(self, SIGCONT));
    }
    while (waitpid(child, NULL, WNOHANG) == 0)
        MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        {"late-start", late_start}, {"pauses", pauses}, {"stopped", stopped}, {NULL, NULL}};
    play(scenarios, argv[argc - 1]);
    return MPI_Finalize();
}
