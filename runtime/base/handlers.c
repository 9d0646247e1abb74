#include "runtime/base/handlers.h"

#include <pthread.h>
#include <signal.h>

static bool has_handler(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}

bool hr_may_be_in_handler(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    /* hr_begin_own_work blocks these two. */
    sigdelset(&blocked, SIGPIPE);
    sigdelset(&blocked, SIGXFSZ);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&blocked, number) == 1 && has_handler(number))
            return true;
    return false;
}

void hr_defer_handlers(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS, SIGTRAP};
    sigset_t deferred;
    sigemptyset(&deferred);
    for (int number = 1; number < NSIG; number++)
        if (has_handler(number))
            sigaddset(&deferred, number);
    for (size_t i = 0; i < HR_LENGTH(faults); i++)
        sigdelset(&deferred, faults[i]);
    pthread_sigmask(SIG_BLOCK, &deferred, NULL);
}
