#include "runtime/life/helper.h"

#include "runtime/core/loader.h"
#include "runtime/core/memory.h"
#include "runtime/core/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* posix_spawn shares our memory until the exec, so it is safe beside pinned network buffers. */
static int spawn(pid_t *helper, const char *path, const char *const *arguments, int input,
                 int output, char **environment) {
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    if (input >= 0)
        failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (output >= 0 && !failure)
        failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!hr_may_speak() && !failure)
        failure =
            posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (!failure)
        failure = posix_spawn(helper, path, &actions, NULL, (char *const *)arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

pid_t hr_helper_start(const char *const *arguments, int input, int output, struct hr_error *error) {
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    size_t size = (count + 1) * sizeof(char *);
    char **environment = hr_allocate(size);
    for (size_t i = 0; environment && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            environment[kept++] = environ[i];
    char path[PATH_MAX];
    hr_own_file(arguments[0], path);
    pid_t helper = 0;
    int failure =
        environment ? spawn(&helper, path, arguments, input, output, environment) : ENOMEM;
    hr_deallocate(environment, size);
    if (failure)
        hr_fail(error, "cannot run %s: %s", path, strerror(failure));
    return failure ? 0 : helper;
}

/* The program may reap children itself, so there is no status to rely on. */
void hr_helper_wait(pid_t helper) {
    while (waitpid(helper, NULL, 0) < 0 && errno == EINTR) {
    }
}
