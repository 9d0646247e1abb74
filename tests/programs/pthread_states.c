/* Two rounds of two workers, which wait one unit each time on the object that is named. */
#include "nap.h"

#include <pthread.h>

enum { UNIT = 100 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static int arrived, signalled;

static int is_first(void) { return __atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED) % 2 == 0; }

static void on_mutex(void) {
    pthread_mutex_lock(&mutex);
    nap(UNIT);
    pthread_mutex_unlock(&mutex);
}

static void on_condition(void) {
    int first = is_first();
    if (first)
        nap(UNIT);
    pthread_mutex_lock(&mutex);
    signalled |= first;
    pthread_cond_signal(&condition);
    while (!signalled)
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    if (!first)
        nap(UNIT);
}

static void on_barrier(void) {
    int first = is_first();
    nap(first ? UNIT : 0);
    pthread_barrier_wait(&barrier);
    nap(first ? 0 : UNIT);
}

static void *work(void *name) {
    static const struct scenario scenarios[] = {
        {"mutex", on_mutex}, {"condition", on_condition}, {"barrier", on_barrier}, {NULL, NULL}};
    play(scenarios, name);
    return NULL;
}

int main(int argc, char **argv) {
    expect(argc == 2, "one argument");
    pthread_barrier_init(&barrier, NULL, 2);
    for (int round = 0; round < 2; round++) {
        pthread_t workers[2];
        signalled = 0;
        for (int i = 0; i < 2; i++)
            pthread_create(&workers[i], NULL, work, argv[1]);
        for (int i = 0; i < 2; i++)
            pthread_join(workers[i], NULL);
    }
    return 0;
}
