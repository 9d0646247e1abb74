#include "runtime/base/helper.h"

#include "runtime/base/loader.h"
#include "runtime/base/memory.h"
#include "runtime/base/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* glibc's other name for clone, which sanitizers do not take for a fork. */
extern __typeof__(clone) __clone;

enum { STACK_BYTES = 256 << 10, KILLED = 255 };

struct helper {
    const char *path;
    char *const *arguments, **environment;
    int input, output;
    sigset_t mask;
};

/* A child that calls exec always signals its end. So the helper is the child of this go-between,
 * which does not. It shares our memory, as after vfork, and so is safe beside pinned network
 * buffers. Its exit status is 0, an errno or KILLED. */
static int run_as_go_between(void *argument) {
    const struct helper *helper = argument;
    /* Either may have a standard stream's number, if the program has closed those. */
    int input = helper->input < 0 ? -1 : fcntl(helper->input, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int output =
        helper->output < 0 ? -1 : fcntl(helper->output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if ((helper->input >= 0 && dup2(input, STDIN_FILENO) < 0) ||
        (helper->output >= 0 && dup2(output, STDOUT_FILENO) < 0))
        return errno;
    if (!hr_stderr_is_original() && dup2(open("/dev/null", O_WRONLY), STDERR_FILENO) < 0)
        return errno;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &helper->mask);
    pid_t child;
    int status = 0, failure = posix_spawn(&child, helper->path, NULL, &attributes,
                                          helper->arguments, helper->environment);
    if (!failure)
        waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? KILLED : failure;
}

static int run(struct helper *helper, char *stack) {
    /* No handler of the program's may run in the go-between. */
    const uint64_t all = ~UINT64_C(0);
    sigemptyset(&helper->mask);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &helper->mask, sizeof all);
    pid_t child = __clone(run_as_go_between, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, helper);
    int status = 0, cause = errno;
    if (child > 0)
        waitpid(child, &status, __WALL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &helper->mask, NULL, sizeof all);
    return child < 0 ? cause : WIFEXITED(status) ? WEXITSTATUS(status) : KILLED;
}

bool hr_helper_run(const char *const *arguments, int input, int output, struct hr_error *error) {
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
                                       .output = output},
                      memory);
    }
    hr_deallocate(memory, size);
    if (failure == KILLED)
        return hr_fail(error, "%s was killed", path);
    return !failure || hr_fail(error, "cannot run %s: %s", path, strerror(failure));
}
