#include "runtime/core/lock.h"

void hr_lock(struct hr_lock *lock) {
    int cancel_state;
    sigset_t blocked, mask;
    sigfillset(&blocked);
    /* A fault that is blocked kills at once, and some programs handle theirs. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSYS);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_sigmask(SIG_BLOCK, &blocked, &mask);
    pthread_mutex_lock(&lock->mutex);
    lock->holder_mask = mask;
    lock->holder_cancel_state = cancel_state;
}

void hr_unlock(struct hr_lock *lock) {
    sigset_t mask = lock->holder_mask;
    int cancel_state = lock->holder_cancel_state;
    pthread_mutex_unlock(&lock->mutex);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}
