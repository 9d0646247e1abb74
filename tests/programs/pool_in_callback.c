/* The program's threads start inside its error handler, and later work for half of the time. */
#include "nap.h"

#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>

static pthread_t worker;
static sem_t work;

static void *serve(void *unused) {
    sem_wait(&work);
    nap(200);
    return unused;
}

static void start_pools(MPI_Comm *communicator, int *error, ...) {
    (void)communicator, (void)error;
#pragma omp parallel num_threads(2)
    nap(0);
    expect(pthread_create(&worker, NULL, serve, NULL) == 0, "a new thread");
}

int main(int argc, char **argv) {
    int provided;
    MPI_Errhandler handler;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    sem_init(&work, 0, 0);
    MPI_Comm_create_errhandler(start_pools, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Send(&provided, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    sem_post(&work);
#pragma omp parallel num_threads(2)
    nap(200);
    nap(200);
    pthread_join(worker, NULL);
    MPI_Finalize();
}
