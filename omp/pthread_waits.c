/* Waits on pthread objects in the program's own code count as HR_LOCK. */
#include "runtime/api.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

HR_PERSONALITY(hr_wait_unwound);

/* A GPU's runtime waits for its device, and that is no loss between the program's threads. */
HR_INLINE struct hr_record *begin_wait(const void *caller) {
    return hr_is_measuring() && !hr_is_gpu_code((uintptr_t)caller) ? hr_enter(HR_LOCK) : NULL;
}

#define TIMED_CALL(real, arguments)                                                                \
    {                                                                                              \
        HR_WHEN_UNWOUND(hr_wait_unwound);                                                          \
        struct hr_record *entered = begin_wait(__builtin_return_address(0));                       \
        int result = real arguments;                                                               \
        hr_leave(entered);                                                                         \
        return result;                                                                             \
    }

#define WAIT(name, parameters, arguments)                                                          \
    HR_EXPORT int name parameters TIMED_CALL(HR_NEXT(name), arguments)

/* The condition variables of before 2002 have another layout. */
#define CONDITION_WAIT(name, parameters, arguments)                                                \
    HR_EXPORT_VERSION(versioned_##name, name, "GLIBC_2.3.2")                                       \
    int versioned_##name parameters TIMED_CALL(HR_NEXT_VERSION(name, "GLIBC_2.3.2"), arguments)

/* These came with glibc 2.30, and got a second version in 2.34. A build for an older one must still
 * time them on a newer one. Their versions hide them from a program that asks whether they exist.
 */
#define CLOCK_WAIT_OF(wrapper, name, version, parameters, arguments)                               \
    HR_EXPORT_VERSION(wrapper, name, version)                                                      \
    int wrapper parameters TIMED_CALL(HR_NEXT_VERSION(name, version), arguments)
#define CLOCK_WAIT(name, parameters, arguments)                                                    \
    int name parameters;                                                                           \
    CLOCK_WAIT_OF(versioned_first_##name, name, "GLIBC_2.30", parameters, arguments)               \
    CLOCK_WAIT_OF(versioned_##name, name, "GLIBC_2.34", parameters, arguments)

typedef const struct timespec *deadline;

/* clang-format off */
WAIT(pthread_join, (pthread_t thread, void **value), (thread, value))
WAIT(pthread_barrier_wait, (pthread_barrier_t *barrier), (barrier))
WAIT(pthread_mutex_timedlock, (pthread_mutex_t *mutex, deadline end), (mutex, end))
CONDITION_WAIT(pthread_cond_wait, (pthread_cond_t *condition, pthread_mutex_t *mutex), (condition, mutex))
CONDITION_WAIT(pthread_cond_timedwait, (pthread_cond_t *condition, pthread_mutex_t *mutex, deadline end), (condition, mutex, end))
WAIT(sem_wait, (sem_t *semaphore), (semaphore))
WAIT(sem_timedwait, (sem_t *semaphore, deadline end), (semaphore, end))
CLOCK_WAIT(pthread_cond_clockwait, (pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, deadline end), (condition, mutex, clock, end))
CLOCK_WAIT(sem_clockwait, (sem_t *semaphore, clockid_t clock, deadline end), (semaphore, clock, end))
/* clang-format on */

/* glibc's bits in a mutex's kind for robustness, priority inheritance and priority protection. */
enum { SPECIAL_MUTEX = 16 | 32 | 64 };

/* Trying a special mutex is not the same as locking it: glibc's trylock leaves an unrecoverable one
 * locked for ever, and changes priorities for a protected one. */
HR_INLINE bool may_try_mutex(const pthread_mutex_t *mutex) {
    return !(HR_LOAD(mutex->__data.__kind) & SPECIAL_MUTEX);
}

HR_INLINE bool may_try_any(const volatile void *lock) { return (void)lock, true; }

/* A lock that is free is taken by `attempt`, without reading the clock. That would hide the call
 * from a tool behind us, such as ThreadSanitizer. So it is done only once the next definition is
 * known to be the C library's, which unlike a tool's has a version. */
#define LOCK(name, attempt, type, may_try)                                                         \
    static int never_##attempt(type *lock) { return (void)lock, EBUSY; }                           \
    static int (*try_for_##name)(type *) = never_##attempt;                                        \
    static __attribute__((constructor)) void allow_##attempt(void) {                               \
        if (hr_has_version(#name, (void *)HR_NEXT(name)))                                          \
            HR_STORE(try_for_##name, attempt);                                                     \
    }                                                                                              \
    static __attribute__((noinline)) int timed_##name(type *lock, int (*real)(type *))             \
        TIMED_CALL(real, (lock)) static                                                            \
        __attribute__((noinline)) int first_##name(type *lock, struct hr_next *next) {             \
        if (look_up(next))                                                                         \
            return ((int (*)(type *))HR_LOAD(next->function))(lock);                               \
        int outcome;                                                                               \
        while ((outcome = attempt(lock)) == EBUSY)                                                 \
            sched_yield();                                                                         \
        return outcome;                                                                            \
    }                                                                                              \
    HR_EXPORT int name(type *lock) {                                                               \
        HR_DECLARE_NEXT(next, #name, NULL);                                                        \
        bool is_measured = hr_self && hr_self->state == HR_USEFUL && hr_clock_runs();              \
        if (is_measured && may_try(lock) && HR_LOAD(try_for_##name)(lock) == 0)                    \
            return 0;                                                                              \
        __typeof__(&name) real = (__typeof__(real))HR_LOAD(next.function);                         \
        if (HR_UNLIKELY(!real))                                                                    \
            return first_##name(lock, &next);                                                      \
        return is_measured ? timed_##name(lock, real) : real(lock);                                \
    }

/* False when called from inside itself: dlsym may allocate, and an allocator may lock. */
static bool look_up(struct hr_next *next) {
    static HR_THREAD_LOCAL volatile bool looking;
    if (looking)
        return false;
    looking = true;
    hr_look_up_next(next);
    looking = false;
    return true;
}

LOCK(pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_t, may_try_mutex)
LOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, pthread_rwlock_t, may_try_any)
LOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, pthread_rwlock_t, may_try_any)
LOCK(pthread_spin_lock, pthread_spin_trylock, pthread_spinlock_t, may_try_any)

#if __has_include(<threads.h>)
#include <threads.h>

/* The C library's C11 functions do not come through those above. */
/* clang-format off */
WAIT(thrd_join, (thrd_t thread, int *value), (thread, value))
WAIT(cnd_wait, (cnd_t *condition, mtx_t *mutex), (condition, mutex))
WAIT(cnd_timedwait, (cnd_t *condition, mtx_t *mutex, deadline end), (condition, mutex, end))
WAIT(mtx_timedlock, (mtx_t *mutex, deadline end), (mutex, end))
/* clang-format on */

static int try_c11_mutex(mtx_t *mutex) {
    int outcome = mtx_trylock(mutex);
    return outcome == thrd_busy ? EBUSY : outcome;
}

LOCK(mtx_lock, try_c11_mutex, mtx_t, may_try_any)
#endif
