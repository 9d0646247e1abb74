/* Waits on pthread objects in the program's own code count as HR_LOCK. */
#include "runtime/events.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

static struct hr_record *begin_wait(void) { return hr_is_measuring() ? hr_enter(HR_LOCK) : NULL; }

/* Plain dlsym may give the condition variables of 2002, which have another layout. */
static void *next_function(void **cached, const char *name, const char *version) {
    void *next = HR_LOAD(*cached);
    if (HR_UNLIKELY(!next)) {
        next = version ? dlvsym(RTLD_NEXT, name, version) : NULL;
        next = next ? next : hr_next_symbol(name);
        HR_STORE(*cached, next);
    }
    return next;
}

#define WAIT(name, version, parameters, arguments)                                                 \
    HR_EXPORT int name parameters {                                                                \
        static void *cached;                                                                       \
        __typeof__(&name) real = (__typeof__(real))next_function(&cached, #name, version);         \
        struct hr_record *entered = begin_wait();                                                  \
        int result = real arguments;                                                               \
        hr_leave(entered);                                                                         \
        return result;                                                                             \
    }

typedef const struct timespec *deadline;

/* clang-format off */
WAIT(pthread_join, NULL, (pthread_t thread, void **value), (thread, value))
WAIT(pthread_barrier_wait, NULL, (pthread_barrier_t *barrier), (barrier))
WAIT(pthread_mutex_timedlock, NULL, (pthread_mutex_t *mutex, deadline end), (mutex, end))
WAIT(pthread_cond_wait, "GLIBC_2.3.2", (pthread_cond_t *condition, pthread_mutex_t *mutex), (condition, mutex))
WAIT(pthread_cond_timedwait, "GLIBC_2.3.2", (pthread_cond_t *condition, pthread_mutex_t *mutex, deadline end), (condition, mutex, end))
WAIT(sem_wait, NULL, (sem_t *semaphore), (semaphore))
WAIT(sem_timedwait, NULL, (sem_t *semaphore, deadline end), (semaphore, end))
#if __GLIBC_PREREQ(2, 30)
WAIT(pthread_cond_clockwait, NULL, (pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, deadline end), (condition, mutex, clock, end))
WAIT(sem_clockwait, NULL, (sem_t *semaphore, clockid_t clock, deadline end), (semaphore, clock, end))
#endif
/* clang-format on */

/* A lock that is free is taken without reading the clock. */
#define LOCK(name, attempt, type)                                                                  \
    HR_EXPORT int name(type *lock) {                                                               \
        static void *cached;                                                                       \
        if (HR_UNLIKELY(!HR_LOAD(cached)) && !look_up(&cached, #name)) {                           \
            int outcome;                                                                           \
            while ((outcome = attempt(lock)) == EBUSY)                                             \
                sched_yield();                                                                     \
            return outcome;                                                                        \
        }                                                                                          \
        __typeof__(&name) real = (__typeof__(real))HR_LOAD(cached);                                \
        if (!hr_self || hr_self->state != HR_USEFUL || !hr_clock_runs())                           \
            return real(lock);                                                                     \
        int result = attempt(lock);                                                                \
        if (result != EBUSY)                                                                       \
            return result;                                                                         \
        struct hr_record *entered = begin_wait();                                                  \
        result = real(lock);                                                                       \
        hr_leave(entered);                                                                         \
        return result;                                                                             \
    }

/* False when called from inside itself: dlsym may allocate, and an allocator may lock. */
static bool look_up(void **cached, const char *name) {
    static HR_THREAD_LOCAL volatile bool looking;
    if (looking)
        return false;
    looking = true;
    next_function(cached, name, NULL);
    looking = false;
    return true;
}

LOCK(pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_t)
LOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, pthread_rwlock_t)
LOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, pthread_rwlock_t)
