/* Prints what each kind of lock answers in its awkward cases. With an argument, it takes two
 * mutexes in both orders instead, which ThreadSanitizer reports. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <time.h>

static const struct timespec long_ago;

static void *die_holding(void *mutex) {
    printf(" %d", pthread_mutex_lock(mutex));
    return NULL;
}

static void use_mutex(int type, int protocol, int robustness) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutex_t mutex;
    printf("\nmutex %d %d %d:", type, protocol, robustness);
    if (pthread_mutex_init(&mutex, &attributes) != 0)
        return;
    printf(" %d", pthread_mutex_lock(&mutex));
    if (type != PTHREAD_MUTEX_NORMAL) {
        printf(" %d", pthread_mutex_lock(&mutex));
        printf(" %d", pthread_mutex_unlock(&mutex));
    }
    printf(" %d", pthread_mutex_unlock(&mutex));
    if (robustness == PTHREAD_MUTEX_ROBUST) {
        pthread_t owner;
        pthread_create(&owner, NULL, die_holding, &mutex);
        pthread_join(owner, NULL);
        printf(" %d", pthread_mutex_lock(&mutex));
        printf(" %d", pthread_mutex_unlock(&mutex));
        printf(" %d", pthread_mutex_lock(&mutex));
        printf(" %d", pthread_mutex_lock(&mutex));
    }
    printf(" %d", pthread_mutex_destroy(&mutex));
}

static void use_rwlock_and_semaphore(void) {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    printf("\nrwlock: %d", pthread_rwlock_wrlock(&lock));
    printf(" %d", pthread_rwlock_wrlock(&lock));
    printf(" %d", pthread_rwlock_rdlock(&lock));
    printf(" %d", pthread_rwlock_unlock(&lock));
    printf(" %d", pthread_rwlock_rdlock(&lock));
    printf(" %d", pthread_rwlock_rdlock(&lock));
    sem_t semaphore;
    sem_init(&semaphore, 0, 1);
    printf("\nsemaphore: %d", sem_wait(&semaphore));
    printf(" %d\n", sem_timedwait(&semaphore, &long_ago));
}

static void lock_both(pthread_mutex_t *first, pthread_mutex_t *second) {
    pthread_mutex_lock(first);
    pthread_mutex_lock(second);
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
}

int main(int count, char **words) {
    static const int types[] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ERRORCHECK,
                                PTHREAD_MUTEX_RECURSIVE};
    static pthread_mutex_t one = PTHREAD_MUTEX_INITIALIZER, other = PTHREAD_MUTEX_INITIALIZER;
    (void)words;
    if (count > 1) {
        lock_both(&one, &other);
        lock_both(&other, &one);
        return 0;
    }
    for (int i = 0; i < 3; i++) {
        use_mutex(types[i], PTHREAD_PRIO_NONE, PTHREAD_MUTEX_STALLED);
        use_mutex(types[i], PTHREAD_PRIO_NONE, PTHREAD_MUTEX_ROBUST);
        use_mutex(types[i], PTHREAD_PRIO_INHERIT, PTHREAD_MUTEX_STALLED);
        use_mutex(types[i], PTHREAD_PRIO_INHERIT, PTHREAD_MUTEX_ROBUST);
        use_mutex(types[i], PTHREAD_PRIO_PROTECT, PTHREAD_MUTEX_STALLED);
    }
    use_rwlock_and_semaphore();
}
