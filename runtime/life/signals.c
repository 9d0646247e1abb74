#include "runtime/life/signals.h"

#include "runtime/core/loader.h"
#include "runtime/life/life.h"
#include "runtime/life/service.h"
#include "runtime/sampler/sampler.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef void handler(int, siginfo_t *, void *);

static const char *const fatal_names[NSIG] = {
    [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",
    [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGUSR1] = "SIGUSR1",
    [SIGSEGV] = "SIGSEGV", [SIGUSR2] = "SIGUSR2", [SIGTERM] = "SIGTERM", [SIGXCPU] = "SIGXCPU"};

static bool dying;

static void on_fatal_signal(int number, siginfo_t *information, void *context) {
    enum { PATIENCE_MS = 1000 };
    (void)context;
    if (hr_is_measuring() && hr_is_own_process()) {
        HR_STORE(dying, true);
        struct hr_ending ending = {.exit_status = -1};
        memcpy(ending.text, fatal_names[number], strlen(fatal_names[number]));
        hr_service_save(&ending, PATIENCE_MS);
    }
    /* It is delivered as we return, so a core dump shows the program's frame and the real cause. */
    HR_NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, information) != 0)
        raise(number);
}

void hr_signals_await_death(void) {
    while (HR_LOAD(dying))
        pause();
}

static handler *stand_in_for(int number) {
    if (number <= 0 || number >= NSIG || !hr_is_measuring())
        return NULL;
    if (number == HR_SAMPLE_SIGNAL)
        return hr_sampler_runs() ? hr_sampler_on_timer : NULL;
    return fatal_names[number] ? on_fatal_signal : NULL;
}

static void stand_in_if_default(int number) {
    struct sigaction now,
        ours = {.sa_sigaction = stand_in_for(number), .sa_flags = SA_SIGINFO | SA_RESTART};
    if (!ours.sa_sigaction || HR_NEXT(sigaction)(number, NULL, &now) != 0 ||
        now.sa_handler != SIG_DFL)
        return;
    /* No handler of the program's may cut into ours, or leave it half done. */
    sigfillset(&ours.sa_mask);
    HR_NEXT(sigaction)(number, &ours, NULL);
}

void hr_signals_watch(void) {
    for (int number = 1; number < NSIG; number++)
        stand_in_if_default(number);
}

static void before_change(int number, sighandler_t wanted) {
    if (number == HR_SAMPLE_SIGNAL && wanted != SIG_DFL && stand_in_for(number) &&
        hr_is_own_process())
        hr_sampler_yield();
}

static bool is_ours(sighandler_t installed) {
    return (uintptr_t)installed == (uintptr_t)on_fatal_signal ||
           (uintptr_t)installed == (uintptr_t)hr_sampler_on_timer;
}

HR_EXPORT int sigaction(int number, const struct sigaction *wanted, struct sigaction *before) {
    if (wanted)
        before_change(number, wanted->sa_handler);
    if (HR_NEXT(sigaction)(number, wanted, before) != 0)
        return -1;
    if (before && is_ours(before->sa_handler))
        *before = (struct sigaction){.sa_handler = SIG_DFL};
    if (wanted)
        stand_in_if_default(number);
    return 0;
}

static sighandler_t change(sighandler_t (*real)(int, sighandler_t), int number,
                           sighandler_t wanted) {
    before_change(number, wanted);
    sighandler_t before = real(number, wanted);
    if (before != SIG_ERR)
        stand_in_if_default(number);
    return is_ours(before) ? SIG_DFL : before;
}

HR_EXPORT sighandler_t signal(int number, sighandler_t wanted) {
    return change(HR_NEXT(signal), number, wanted);
}

/* What `signal` is in strict ISO C. */
HR_EXPORT sighandler_t __sysv_signal(int number, sighandler_t wanted) {
    return change(HR_NEXT(__sysv_signal), number, wanted);
}
