#include "runtime/threads/sample_signal.h"

#include <pthread.h>

static hr_signal_handler *claimed_by;
static void (*tell_of_loss)(void);
static bool in_use;

void hr_sample_signal_claim(hr_signal_handler *handler, void (*on_loss)(void)) {
    struct sigaction installed;
    HR_STORE(claimed_by, handler);
    tell_of_loss = on_loss;
    if (sigaction(HR_SAMPLE_SIGNAL, NULL, &installed) == 0 && installed.sa_handler == SIG_DFL)
        HR_PUBLISH(in_use, true);
    else
        on_loss();
}

hr_signal_handler *hr_sample_signal_handler(void) { return HR_LOAD(claimed_by); }
bool hr_sample_signal_in_use(void) { return HR_ACQUIRE(in_use); }
void hr_sample_signal_release(void) { HR_STORE(in_use, false); }

void hr_sample_signal_yield(void) {
    if (__atomic_exchange_n(&in_use, false, __ATOMIC_ACQUIRE))
        tell_of_loss();
}

void hr_sample_signal_unblock(void) {
    if (!hr_sample_signal_in_use())
        return;
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, HR_SAMPLE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
}
