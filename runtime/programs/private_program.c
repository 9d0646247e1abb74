#include "runtime/programs/private_program.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

const char *hr_beside_program(const char *file) {
    static char path[2 * PATH_MAX];
    char own[PATH_MAX] = "";
    (void)!readlink("/proc/self/exe", own, sizeof own - 1);
    snprintf(path, sizeof path, "%s/%s", dirname(own), file);
    return path;
}

int hr_contain_helper(void) {
    enum { PATIENCE_S = 20 };
    sigset_t none;
    sigemptyset(&none);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(PATIENCE_S);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    int answer = fcntl(STDOUT_FILENO, F_DUPFD, STDERR_FILENO + 1);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    return answer;
}

void hr_print_check(const char *topic, const char *status, const char *format, ...) {
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* A user's value must not start a field or a line. */
    for (char *at = text; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    printf("%s\t%s\t%s\n", topic, status, text);
}
