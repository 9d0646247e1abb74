/* A library whose constructor waits for a thread that uses OpenMP, while dlopen holds its lock. */
#include "nap.h"

#include <omp.h>
#include <pthread.h>

static void *add_in_tasks(void *unused) {
    int sum = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel for num_threads(2) schedule(dynamic)
    for (int i = 1; i <= 8; i++) {
        nap(2);
#pragma omp task shared(sum, lock)
        {
            omp_set_lock(&lock);
            sum += i;
            omp_unset_lock(&lock);
        }
    }
    printf("%d\n", sum);
    return unused;
}

static __attribute__((constructor)) void on_load(void) {
#ifdef IN_A_THREAD
    pthread_t thread;
    pthread_create(&thread, NULL, add_in_tasks, NULL);
    pthread_join(thread, NULL);
#else
    add_in_tasks(NULL);
#endif
}
