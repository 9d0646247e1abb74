/* soft|hard [again]: pauses the OpenMP runtime after a region, and may then run another. */
#include "nap.h"

#include <omp.h>
#include <pthread.h>

/* Inlined, it would keep a thread id from before the pause, which libomp then refuses. */
static __attribute__((noinline)) void uneven_region(void) {
#pragma omp parallel num_threads(2)
    nap(omp_get_thread_num() == 0 ? 100 : 0);
}

static void *do_nothing(void *unused) { return unused; }

int main(int count, char **words) {
    uneven_region();
    omp_pause_resource_t kind = strcmp(words[1], "hard") == 0 ? omp_pause_hard : omp_pause_soft;
    expect(omp_pause_resource_all(kind) == 0, "the pause");
    pthread_t not_of_openmp;
    pthread_create(&not_of_openmp, NULL, do_nothing, NULL);
    pthread_join(not_of_openmp, NULL);
    if (count > 2)
        uneven_region();
}
