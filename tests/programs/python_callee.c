/* A library for ctypes that works, calls back, and starts a team. */
#include "burn.h"

BURNER(native_work)

__attribute__((noinline)) int call_back(void (*function)(void)) {
    function();
    return 1; /* So that the call is no jump. */
}

/* Only the worker works, while the first thread is back in Python. */
__attribute__((noinline)) int team_work(double seconds, void (*function)(void)) {
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    {
        threads++;
#pragma omp for schedule(static) nowait
        for (int thread = 0; thread < 2; thread++)
            thread == 0 ? function() : native_work(seconds);
    }
    return threads;
}
