#include "runtime/base/helper.h"

#include "runtime/base/clock.h"
#include "runtime/base/loader.h"
#include "runtime/base/memory.h"
#include "runtime/base/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* glibc's other name for clone, which sanitizers do not take for a fork. */
extern __typeof__(clone) __clone;

enum { STACK_BYTES = 256 << 10, KILLED = -1, NOT_LOADED = -2, STATUS_OF_LOADER = 127 };
enum { GRACE_NS = 100000000 };

struct helper {
    const char *path;
    char *const *arguments, **environment;
    int input, output;
    int64_t limit_ns; /* Or 0. */
    bool is_silent;
    sigset_t mask;
    int *outcome; /* 0, an errno, KILLED or NOT_LOADED. */
};

static int running_helpers;
static int64_t helpers_cpu_ns;

static void raise_stack_limit(void) {
    const rlim_t usual = 8 << 20;
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= usual)
        return;
    limit.rlim_cur = limit.rlim_max < usual ? limit.rlim_max : usual;
    setrlimit(RLIMIT_STACK, &limit);
}

/* A file system that does not answer can hold up posix_spawn, and a killed helper's end too. */
static bool die_after(int64_t nanoseconds) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value = {nanoseconds / 1000000000, nanoseconds % 1000000000}};
    int timer = 0;
    return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
           syscall(SYS_timer_settime, timer, 0, &when, NULL) == 0;
}

static int wait_until(pid_t child, int64_t deadline_ns) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if ((int64_t)hr_nanoseconds(CLOCK_MONOTONIC) > deadline_ns)
            kill(child, SIGKILL);
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    }
    return status;
}

static int spawn_and_wait(const struct helper *helper) {
    /* Either may have a standard stream's number, if the program has closed those. */
    int input = helper->input < 0 ? -1 : fcntl(helper->input, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int output =
        helper->output < 0 ? -1 : fcntl(helper->output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if ((helper->input >= 0 && dup2(input, STDIN_FILENO) < 0) ||
        (helper->output >= 0 && dup2(output, STDOUT_FILENO) < 0))
        return errno;
    if ((helper->is_silent || !hr_stderr_is_original()) &&
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO) < 0)
        return errno;
    int64_t deadline_ns = (int64_t)hr_nanoseconds(CLOCK_MONOTONIC) + helper->limit_ns;
    if (helper->limit_ns && !die_after(helper->limit_ns + GRACE_NS))
        return errno;
    raise_stack_limit();
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &helper->mask);
    pid_t child;
    int status = 0, failure = posix_spawn(&child, helper->path, NULL, &attributes,
                                          helper->arguments, helper->environment);
    if (!failure && helper->limit_ns)
        status = wait_until(child, deadline_ns);
    else if (!failure)
        waitpid(child, &status, 0);
    if (WIFSIGNALED(status))
        return KILLED;
    return WEXITSTATUS(status) == STATUS_OF_LOADER ? NOT_LOADED : failure;
}

/* A child that calls exec always signals its end. So the helper is the child of this go-between,
 * which does not. It shares our memory, as after vfork, and so is safe beside pinned network
 * buffers. valgrind makes it a copy instead, and if that exited would flush the program's buffered
 * output a second time. */
static int run_as_go_between(void *argument) {
    const struct helper *helper = argument;
    *helper->outcome = spawn_and_wait(helper);
    return (int)syscall(SYS_kill, syscall(SYS_getpid), SIGKILL);
}

static int run(struct helper *helper, char *stack) {
    helper->outcome =
        mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (helper->outcome == MAP_FAILED)
        return errno;
    *helper->outcome = KILLED;
    /* No handler of the program's may run in the go-between. */
    const uint64_t all = ~UINT64_C(0);
    sigemptyset(&helper->mask);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &helper->mask, sizeof all);
    __atomic_add_fetch(&running_helpers, 1, __ATOMIC_SEQ_CST);
    pid_t child = __clone(run_as_go_between, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, helper);
    struct rusage used = {0};
    if (child > 0)
        wait4(child, NULL, __WALL, &used);
    __atomic_add_fetch(&helpers_cpu_ns, hr_rusage_cpu_ns(&used), __ATOMIC_SEQ_CST);
    __atomic_sub_fetch(&running_helpers, 1, __ATOMIC_SEQ_CST);
    int outcome = child < 0 ? errno : *helper->outcome;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &helper->mask, NULL, sizeof all);
    munmap(helper->outcome, sizeof(int));
    return outcome;
}

static bool run_helper(const char *const *arguments, int input, int output, double limit_s,
                       bool is_silent, struct hr_error *error) {
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    size_t size = STACK_BYTES + (count + 1) * sizeof(char *);
    char path[PATH_MAX], *memory = hr_allocate(size);
    hr_own_file(arguments[0], path);
    int failure = ENOMEM;
    if (memory) {
        char **environment = (char **)(memory + STACK_BYTES);
        for (size_t i = 0; i < count; i++)
            if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
                environment[kept++] = environ[i];
        failure = run(&(struct helper){.path = path,
                                       .arguments = (char *const *)arguments,
                                       .environment = environment,
                                       .input = input,
                                       .output = output,
                                       .limit_ns = (int64_t)(1e9 * limit_s),
                                       .is_silent = is_silent},
                      memory);
    }
    /* A child that is stuck before its exec still uses this memory. */
    if (failure != KILLED || limit_s == 0)
        hr_deallocate(memory, size);
    if (failure == KILLED)
        return hr_fail(error, "%s was killed", path);
    if (failure == NOT_LOADED)
        return hr_fail(error, "%s could not load its libraries", path);
    return !failure || hr_fail(error, "cannot run %s: %s", path, strerror(failure));
}

bool hr_helper_run(const char *const *arguments, int input, int output, struct hr_error *error) {
    return run_helper(arguments, input, output, 0, false, error);
}

bool hr_helper_run_for(double limit_s, const char *const *arguments, int output,
                       struct hr_error *error) {
    return run_helper(arguments, -1, output, limit_s, false, error);
}

bool hr_helper_run_within(double limit_s, const char *const *arguments, int output,
                          struct hr_error *error) {
    return run_helper(arguments, -1, output, limit_s, true, error);
}

int64_t hr_helpers_cpu_ns(void) {
    return __atomic_load_n(&running_helpers, __ATOMIC_SEQ_CST)
               ? -1
               : __atomic_load_n(&helpers_cpu_ns, __ATOMIC_SEQ_CST);
}
