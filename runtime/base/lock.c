#include "runtime/base/lock.h"

#include "runtime/base/clock.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BIT(signal) (UINT64_C(1) << ((signal)-1))

HR_THREAD_LOCAL bool hr_is_never_interrupted;

/* The kernel's own masks take 8 bytes of the program's stack, where the C library's take 128. */
struct hr_interruptions hr_block_interruptions(void) {
    /* A fault that is blocked kills at once, and some programs handle theirs. glibc's setuid waits
     * for every thread to handle its own signal. */
    enum { GLIBC_SETXID = 33 };
    uint64_t blocked = ~(BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGSYS) | BIT(GLIBC_SETXID));
    struct hr_interruptions before = {0};
    if (hr_is_never_interrupted)
        return before;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &before.signal_mask, sizeof blocked);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.cancel_state);
    return before;
}

HR_THREAD_LOCAL volatile bool hr_does_own_work;

void hr_restore_interruptions(struct hr_interruptions before) {
    if (hr_is_never_interrupted)
        return;
    pthread_setcancelstate(before.cancel_state, NULL);
    bool did_own_work = hr_does_own_work;
    hr_does_own_work = true;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before.signal_mask, NULL, sizeof before.signal_mask);
    hr_does_own_work = did_own_work;
}

void hr_lock(struct hr_lock *lock) {
    struct hr_interruptions before = hr_block_interruptions();
    pthread_mutex_lock(&lock->mutex);
    lock->holders = before;
}

void hr_unlock(struct hr_lock *lock) {
    struct hr_interruptions before = lock->holders;
    pthread_mutex_unlock(&lock->mutex);
    hr_restore_interruptions(before);
}

void hr_wait_for_zero(int *count) {
    enum { PATIENCE_NS = 1000000000 };
    int64_t deadline = 0;
    /* An addition, as it also makes the caller's earlier stores visible. */
    while (__atomic_add_fetch(count, 0, __ATOMIC_SEQ_CST) > 0) {
        int64_t now = hr_nanoseconds(CLOCK_MONOTONIC);
        deadline = deadline ? deadline : now + PATIENCE_NS;
        if (now > deadline)
            HR_STORE(*count, 0);
        sched_yield();
    }
}
