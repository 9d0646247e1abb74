#include "runtime/process/sealed_exit.h"

#include "runtime/base/loader.h"
#include "runtime/base/this_process.h"

#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { STEP_NS = 100000000, MOST_STEPS = 300 };

static pid_t sealer;
static int sealed_status;
static bool is_released;

void hr_release_exit(void) { HR_PUBLISH(is_released, true); }

/* It cannot wait for ever, as it may hold a lock that the rest of exit needs. */
void hr_yield_to_sealed_exit(void) {
    pid_t first = HR_ACQUIRE(sealer);
    if (!first || first == gettid() || !hr_is_own_process())
        return;
    for (int steps = 0; steps < MOST_STEPS && !HR_ACQUIRE(is_released); steps++)
        nanosleep(&(struct timespec){0, STEP_NS}, NULL);
    nanosleep(&(struct timespec){0, STEP_NS}, NULL);
    syscall(SYS_exit_group, sealed_status);
}

static void set_handler(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    HR_NEXT(sigaction)(number, &action, NULL);
}

static void on_fault(int number) {
    hr_yield_to_sealed_exit();
    set_handler(number, SIG_DFL);
    raise(number);
}

void hr_seal_exit(int status) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    static const int reminders[] = {SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU, SIGUSR1, SIGUSR2};
    sealed_status = status;
    HR_PUBLISH(sealer, gettid());
    for (size_t i = 0; i < HR_LENGTH(faults); i++)
        set_handler(faults[i], on_fault);
    for (size_t i = 0; i < HR_LENGTH(reminders); i++)
        set_handler(reminders[i], SIG_IGN);
    /* valgrind keeps the last for itself, and would print a warning. */
    for (int number = SIGRTMIN; number < SIGRTMAX; number++)
        set_handler(number, SIG_IGN);
}
