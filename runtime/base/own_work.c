#include "runtime/base/own_work.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int write_signals[] = {SIGPIPE, SIGXFSZ};

void hr_begin_own_work(struct hr_thread_state *saved) {
    saved->saved_errno = errno;
    fegetenv(&saved->floating_point);
    fesetenv(FE_DFL_ENV);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved->cancel_state);
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < HR_LENGTH(write_signals); i++)
        sigaddset(&blocked, write_signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &saved->mask);
    sigpending(&saved->pending);
}

void hr_end_own_work(const struct hr_thread_state *saved) {
    for (size_t i = 0; i < HR_LENGTH(write_signals); i++) {
        sigset_t ours;
        sigemptyset(&ours);
        sigaddset(&ours, write_signals[i]);
        if (!sigismember(&saved->pending, write_signals[i]))
            sigtimedwait(&ours, NULL, &(struct timespec){0});
    }
    /* Our own pthread_sigmask would let samples in, onto a signal stack that may be in use. */
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &saved->mask, NULL, sizeof(uint64_t));
    pthread_setcancelstate(saved->cancel_state, NULL);
    fesetenv(&saved->floating_point);
    errno = saved->saved_errno;
}
