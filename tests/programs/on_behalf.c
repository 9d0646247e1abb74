/* Losses that arise in shared code, on behalf of one function of the program.
 *
 * With -DLIBRARY it is a library, whose two exported functions share one that has no symbol once it
 * is stripped. Otherwise: on_behalf SCENARIO */
#include "burn.h"

#define KEPT __attribute__((noinline))
static volatile int after_call; /* Keeps a call from becoming a jump. */

void transform(double seconds), invert(double seconds), multiply_in_parallel(double seconds);

#ifdef LIBRARY
#include <omp.h>

static BURNER(kernel)

    void transform(double seconds) {
    kernel(seconds);
    after_call = 1;
}

void invert(double seconds) {
    kernel(seconds);
    after_call = 2;
}

void multiply_in_parallel(double seconds) {
#pragma omp parallel
    kernel(omp_get_thread_num() == 0 ? seconds : 0);
    after_call = 1;
}
#else
#include "nap.h"

#include <mpi.h>
#include <pthread.h>

enum { STEPS = 15 };
static int rank;

KEPT static void filter(void) {
    transform(rank == 1 ? 0.45 : 0.05);
    after_call = 1;
}

static void library(void) {
    filter();
    invert(0.1);
    MPI_Barrier(MPI_COMM_WORLD);
}

KEPT static void solve(void) {
    multiply_in_parallel(0.02);
    after_call = 1;
}

static void library_region(void) {
    for (int step = 0; step < STEPS; step++)
        solve();
}

static inline __attribute__((always_inline)) void meet(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    after_call = 1;
}

KEPT static void pressure(int step) {
    nap(step % 2 == rank ? 20 : 0);
    meet();
}

KEPT static void energy(void) {
    nap(2);
    meet();
}

static void inlined_wrapper(void) {
    for (int step = 0; step < STEPS; step++) {
        pressure(step);
        energy();
    }
}

BURNER(work)

KEPT static void update(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    work(0.25);
    pthread_mutex_unlock(&mutex);
    after_call = 1;
}

static void *share(void *unused) {
    update();
    work(0.15);
    return unused;
}

/* The main thread comes second to the mutex. */
static void mutex(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, share, NULL);
    work(0.05);
    share(NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    play((struct scenario[]){{"library", library},
                             {"library-region", library_region},
                             {"inlined-wrapper", inlined_wrapper},
                             {"mutex", mutex},
                             {0}},
         argv[1]);
    return MPI_Finalize();
}
#endif
