#include "runtime/process/signals.h"

#include "runtime/base/loader.h"
#include "runtime/base/this_process.h"
#include "runtime/process/service.h"
#include "runtime/threads/record.h"
#include "runtime/threads/sample_signal.h"
#include "runtime/threads/signal_stack.h"
#include "runtime/threads/stage.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const fatal_names[NSIG] = {
    [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",
    [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGUSR1] = "SIGUSR1",
    [SIGSEGV] = "SIGSEGV", [SIGUSR2] = "SIGUSR2", [SIGTERM] = "SIGTERM", [SIGXCPU] = "SIGXCPU"};

static bool dying;

/* Signals to whose handler's mask we added the sampler's. */
static bool masks_samples[NSIG];

struct delivery {
    int number;
    siginfo_t *information;
    ucontext_t *context;
};

static void save_and_die(void *delivered) {
    enum { PATIENCE_MS = 1000 };
    const struct delivery *delivery = delivered;
    int number = delivery->number;
    if (hr_is_measuring() && hr_is_own_process()) {
        HR_STORE(dying, true);
        struct hr_ending ending = {.exit_status = -1};
        memcpy(ending.text, fatal_names[number], strlen(fatal_names[number]));
        hr_service_save(&ending, PATIENCE_MS);
    }
    /* It is delivered as we return, so a core dump shows the program's frame and the real cause. */
    HR_NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* After ppoll or sigsuspend, returning would block it again. */
    sigdelset(&delivery->context->uc_sigmask, number);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, delivery->information) != 0)
        raise(number);
}

static void on_fatal_signal(int number, siginfo_t *information, void *context) {
    hr_call_on_signal_stack(save_and_die, &(struct delivery){number, information, context});
}

void hr_signals_await_death(void) {
    /* Bounded, because another thread may give the signal a handler at the last moment. */
    for (int tenths = 0; HR_LOAD(dying) && tenths < 30; tenths++)
        nanosleep(&(struct timespec){0, 100000000}, NULL);
}

static hr_signal_handler *stand_in_for(int number) {
    if (number <= 0 || number >= NSIG || !hr_is_measuring())
        return NULL;
    if (number == HR_SAMPLE_SIGNAL)
        return hr_sample_signal_in_use() ? hr_sample_signal_handler() : NULL;
    /* The first process of a container does not die of signals that it has no handler for. */
    return fatal_names[number] && getpid() != 1 ? on_fatal_signal : NULL;
}

static void stand_in_if_default(int number) {
    struct sigaction now, ours = {.sa_sigaction = stand_in_for(number),
                                  .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    if (!ours.sa_sigaction || HR_NEXT(sigaction)(number, NULL, &now) != 0 ||
        now.sa_handler != SIG_DFL)
        return;
    /* Newer kernels park a timer that falls due while its signal is ignored, as ours is by default.
     * Only a change from SIG_IGN to a handler sets it going again. */
    if (number == HR_SAMPLE_SIGNAL)
        HR_NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    /* No handler may cut into ours, or leave it half done. sigfillset would leave out glibc's. */
    memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask);
    HR_NEXT(sigaction)(number, &ours, NULL);
}

static bool runs_on_signal_stack(const struct sigaction *action) {
    return action->sa_flags & SA_ONSTACK && action->sa_handler != SIG_DFL &&
           action->sa_handler != SIG_IGN;
}

/* A handler on an alternate stack may leave no room there for the frame of a sample. */
static bool needs_samples_masked(const struct sigaction *action) {
    return hr_sample_signal_in_use() && runs_on_signal_stack(action) &&
           !sigismember(&action->sa_mask, HR_SAMPLE_SIGNAL);
}

static const struct sigaction *with_samples_masked(const struct sigaction *action,
                                                   struct sigaction *copy) {
    *copy = *action;
    sigaddset(&copy->sa_mask, HR_SAMPLE_SIGNAL);
    return copy;
}

void hr_signals_watch(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction installed, masking;
        if (HR_NEXT(sigaction)(number, NULL, &installed) == 0 && needs_samples_masked(&installed)) {
            HR_NEXT(sigaction)(number, with_samples_masked(&installed, &masking), NULL);
            HR_STORE(masks_samples[number], true);
        }
        stand_in_if_default(number);
    }
}

/* A child of vfork shares our memory, but has handlers of its own. One of fork has no record. */
static void remember_masking(int number, bool masks) {
    if (HR_LOAD(masks_samples[number]) != masks && (hr_is_own_process() || !hr_self))
        HR_STORE(masks_samples[number], masks);
}

static void before_change(int number, sighandler_t wanted) {
    if (number == HR_SAMPLE_SIGNAL && wanted != SIG_DFL && stand_in_for(number) &&
        hr_is_own_process())
        hr_sample_signal_yield();
}

static bool is_ours(sighandler_t installed) {
    return (uintptr_t)installed == (uintptr_t)on_fatal_signal ||
           (installed != SIG_DFL && (uintptr_t)installed == (uintptr_t)hr_sample_signal_handler());
}

HR_EXPORT int sigaction(int number, const struct sigaction *wanted, struct sigaction *before) {
    if (wanted)
        before_change(number, wanted->sa_handler);
    struct sigaction masking;
    bool asks_for_signal_stack =
        wanted && runs_on_signal_stack(wanted) && !is_ours(wanted->sa_handler);
    bool masks = wanted && needs_samples_masked(wanted);
    if (HR_NEXT(sigaction)(number, masks ? with_samples_masked(wanted, &masking) : wanted,
                           before) != 0)
        return -1;
    if (before && HR_LOAD(masks_samples[number]))
        sigdelset(&before->sa_mask, HR_SAMPLE_SIGNAL);
    if (before && is_ours(before->sa_handler))
        *before = (struct sigaction){.sa_handler = SIG_DFL};
    if (wanted) {
        remember_masking(number, masks);
        if (asks_for_signal_stack)
            hr_signal_stack_enlarge();
        stand_in_if_default(number);
    }
    return 0;
}

static sighandler_t change(sighandler_t (*real)(int, sighandler_t), int number,
                           sighandler_t wanted) {
    before_change(number, wanted);
    sighandler_t before = real(number, wanted);
    if (before != SIG_ERR && wanted != SIG_HOLD) {
        remember_masking(number, false);
        stand_in_if_default(number);
    }
    return is_ours(before) ? SIG_DFL : before;
}

HR_EXPORT sighandler_t signal(int number, sighandler_t wanted) {
    return change(HR_NEXT(signal), number, wanted);
}

/* What `signal` is in strict ISO C. */
HR_EXPORT sighandler_t __sysv_signal(int number, sighandler_t wanted) {
    return change(HR_NEXT(__sysv_signal), number, wanted);
}

HR_EXPORT sighandler_t sysv_signal(int number, sighandler_t wanted) {
    return change(HR_NEXT(__sysv_signal), number, wanted);
}

HR_EXPORT sighandler_t bsd_signal(int number, sighandler_t wanted) {
    return change(HR_NEXT(signal), number, wanted);
}

HR_EXPORT sighandler_t ssignal(int number, sighandler_t wanted) { return signal(number, wanted); }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
HR_EXPORT sighandler_t sigset(int number, sighandler_t wanted) {
    return change(HR_NEXT(sigset), number, wanted);
}
#pragma GCC diagnostic pop

/* A blocked sample would be lost, and would later come out of the program's sigwait or cut its
 * ppoll short. So ours is left out when a thread blocks signals wholesale. A program that singles
 * it out has a use for it. */
static const sigset_t *sparing_ours(int how, const sigset_t *wanted, sigset_t *spared) {
    if (!wanted || how == SIG_UNBLOCK || !hr_sample_signal_in_use() ||
        !sigismember(wanted, HR_SAMPLE_SIGNAL))
        return wanted;
    if (sigismember(wanted, SIGWINCH) && sigismember(wanted, SIGVTALRM)) {
        *spared = *wanted;
        sigdelset(spared, HR_SAMPLE_SIGNAL);
        return spared;
    }
    if (how == SIG_BLOCK && hr_is_own_process())
        hr_sample_signal_yield();
    return wanted;
}

HR_EXPORT int sigprocmask(int how, const sigset_t *wanted, sigset_t *before) {
    sigset_t spared;
    return HR_NEXT(sigprocmask)(how, sparing_ours(how, wanted, &spared), before);
}

HR_EXPORT int pthread_sigmask(int how, const sigset_t *wanted, sigset_t *before) {
    sigset_t spared;
    return HR_NEXT(pthread_sigmask)(how, sparing_ours(how, wanted, &spared), before);
}
