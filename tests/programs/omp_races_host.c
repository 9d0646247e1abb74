/* FUNCTION MILLISECONDS LIBRARY...: a thread for each library calls its function again and again.
 * Prints the number of calls. */
#include "nap.h"

#include <dlfcn.h>
#include <pthread.h>

enum { MAX_THREADS = 8 };

static pthread_barrier_t start;
static int stop, calls;

static void *repeat(void *function) {
    /* So that threads meet a new OpenMP runtime, and new tasks, at once. */
    pthread_barrier_wait(&start);
    do {
        ((void (*)(void))function)();
        __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
    } while (!__atomic_load_n(&stop, __ATOMIC_RELAXED));
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[MAX_THREADS];
    int count = argc - 3;
    expect(count > 0 && count <= MAX_THREADS, "the arguments");
    pthread_barrier_init(&start, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) {
        void *library = dlopen(argv[3 + i], RTLD_NOW | RTLD_LOCAL);
        void *function = library ? dlsym(library, argv[1]) : NULL;
        expect(function && pthread_create(&threads[i], NULL, repeat, function) == 0, argv[3 + i]);
    }
    nap(strtol(argv[2], NULL, 10));
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", calls);
    return 0;
}
