/* Calls whose number is known, on every rank, in threads and in a forked child. The argument says
 * how it ends: "fail" returns 3, "crash" kills the last rank, "avx512" needs that extension. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define APART __attribute__((noinline))

volatile int sink;
volatile double number = 1;

APART void by_rank(void) { sink = 1; }
APART void in_openmp(void) { sink = 2; }
APART void in_pthread(void) { sink = 3; }
APART void before_fork(void) { sink = 4; }
APART void after_fork(void) { sink = 5; }
APART void never(void) { sink = 6; }
APART void tail_callee(void) { sink = 7; }
APART void tail_caller(void) {
    sink = 8;
    tail_callee();
}

/* Optimised, its loop begins at its first instruction. */
APART void count_down(volatile int *left) {
    while (--*left)
        continue;
}

APART int halve(int n) { // NOLINT(misc-no-recursion)
    if (n > 1)
        sink = halve(n / 2) + halve(n - n / 2);
    return n;
}

APART void three_flops(void) { number = (number * 0.5 + 1) / 3; }

static void *work(void *unused) {
    for (int i = 0; i < 25; i++)
        in_pthread();
    return unused;
}

static void run_threads(void) {
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 300; i++) {
        in_openmp();
        three_flops();
    }
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

static void run_child(void) {
    before_fork();
    pid_t child = fork();
    after_fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

int main(int argc, char **argv) {
    const char *ending = argc > 1 ? argv[1] : "";
    int rank = 0, ranks = 1;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    for (int i = 0; i < 10 * (rank + 1); i++)
        by_rank();
    run_threads();
    if (strcmp(ending, "fork") == 0)
        run_child();
    for (int i = 0; i < 4; i++) {
        volatile int left = 50;
        count_down(&left);
        tail_caller();
    }
    sink = halve(16);
    if (strcmp(ending, "never") == 0)
        never();
    if (strcmp(ending, "avx512") == 0)
        __asm__ volatile("vaddpd %zmm0, %zmm0, %zmm0");
    if (strcmp(ending, "crash") == 0 && rank == ranks - 1)
        raise(SIGSEGV);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return strcmp(ending, "fail") == 0 ? 3 : 0;
}
