/* Two rounds of two workers, which wait one unit each time on the object that is named. */
#include "nap.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

enum { UNIT = 100 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t semaphore;
static int arrived, signalled, inside;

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

static void work_alone(void) {
    expect(__atomic_add_fetch(&inside, 1, __ATOMIC_RELAXED) == 1, "one thread at a time");
    nap(UNIT);
    __atomic_sub_fetch(&inside, 1, __ATOMIC_RELAXED);
}

/* The first to come takes the lock, and the other then waits for it. */
static void take_turns(int (*first)(pthread_rwlock_t *), int (*second)(pthread_rwlock_t *)) {
    int leads = is_first();
    expect(!leads || first(&rwlock) == 0, "a free lock");
    pthread_barrier_wait(&barrier);
    expect(leads || second(&rwlock) == 0, "a held lock");
    work_alone();
    pthread_rwlock_unlock(&rwlock);
}

static void on_writer(void) { take_turns(pthread_rwlock_wrlock, pthread_rwlock_rdlock); }
static void on_reader(void) { take_turns(pthread_rwlock_rdlock, pthread_rwlock_wrlock); }

static void on_semaphore(void) {
    expect(sem_wait(&semaphore) == 0, "a semaphore");
    work_alone();
    sem_post(&semaphore);
}

static void on_timed_semaphore(void) {
    struct timespec deadline = {time(NULL) + 60, 0}, past = {0};
    expect(sem_timedwait(&semaphore, &deadline) == 0, "a semaphore");
    expect(sem_timedwait(&semaphore, &past) == -1 && errno == ETIMEDOUT, "a deadline's errno");
    work_alone();
    sem_post(&semaphore);
}

static void on_own_clock(void) {
    struct timespec deadline = {time(NULL) + 60, 0}, past = {0};
    expect(sem_clockwait(&semaphore, CLOCK_REALTIME, &deadline) == 0, "a semaphore");
    pthread_mutex_lock(&mutex);
    expect(pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &past) == ETIMEDOUT,
           "a deadline");
    pthread_mutex_unlock(&mutex);
    work_alone();
    sem_post(&semaphore);
}

static void *work(void *name) {
    static const struct scenario scenarios[] = {{"mutex", on_mutex},
                                                {"condition", on_condition},
                                                {"barrier", on_barrier},
                                                {"writer", on_writer},
                                                {"reader", on_reader},
                                                {"semaphore", on_semaphore},
                                                {"timed-semaphore", on_timed_semaphore},
                                                {"own-clock", on_own_clock},
                                                {NULL, NULL}};
    play(scenarios, name);
    return NULL;
}

int main(int argc, char **argv) {
    expect(argc == 2, "one argument");
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&semaphore, 0, 1);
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
