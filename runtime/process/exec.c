/* exec ends the measured program with no exit handler. Children of fork and vfork come here too,
 * and pass straight through. */
#include "runtime/base/loader.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/this_process.h"
#include "runtime/process/closing.h"
#include "runtime/process/exit.h"
#include "runtime/threads/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct target {
    int folder;
    const char *file; /* Empty if `folder` is itself the program. */
    bool searches_path;
};

static bool is_program(int folder, const char *file) {
    struct stat status;
    return fstatat(folder, file, &status, AT_EMPTY_PATH) == 0 && S_ISREG(status.st_mode) &&
           (!*file || faccessat(folder, file, X_OK, AT_EACCESS) == 0);
}

static bool can_run(const struct target *target) {
    if (!target->searches_path || strchr(target->file, '/'))
        return is_program(target->folder, target->file);
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        char path[PATH_MAX];
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", target->file);
        if (is_program(AT_FDCWD, path))
            return true;
        if (!*(folder += length))
            return false;
    }
}

/* Programs try exec on names that may not exist, and a save for each try would be slow. */
static void begin_if_runnable(void *target) {
    if (can_run(target))
        hr_exec_begins();
}

static void begin(int folder, const char *file, bool searches_path) {
    if (file && hr_is_measuring() && hr_is_own_process())
        hr_call_on_own_stack(begin_if_runnable, &(struct target){folder, file, searches_path});
    hr_close_at_once();
}

static int failed(int result) {
    hr_departure_failed();
    return result;
}

HR_EXPORT int execve(const char *path, char *const words[], char *const environment[]) {
    begin(AT_FDCWD, path, false);
    return failed(HR_NEXT(execve)(path, words, environment));
}

HR_EXPORT int execv(const char *path, char *const words[]) {
    begin(AT_FDCWD, path, false);
    return failed(HR_NEXT(execv)(path, words));
}

HR_EXPORT int execvp(const char *file, char *const words[]) {
    begin(AT_FDCWD, file, true);
    return failed(HR_NEXT(execvp)(file, words));
}

HR_EXPORT int execvpe(const char *file, char *const words[], char *const environment[]) {
    begin(AT_FDCWD, file, true);
    return failed(HR_NEXT(execvpe)(file, words, environment));
}

HR_EXPORT int fexecve(int descriptor, char *const words[], char *const environment[]) {
    begin(descriptor, "", false);
    return failed(HR_NEXT(fexecve)(descriptor, words, environment));
}

/* By the system call, as glibc has had the function only since 2.34. */
HR_EXPORT int execveat(int folder, const char *path, char *const words[], char *const environment[],
                       int flags) {
    begin(folder, path, false);
    return failed((int)syscall(SYS_execveat, folder, path, words, environment, flags));
}

enum listed_form { PLAIN, SEARCHING, WITH_ENVIRONMENT };

static int exec_listed(enum listed_form form, const char *file, const char *first, va_list rest) {
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    while (va_arg(counted, char *))
        count++;
    va_end(counted);
    char *words[count + 1];
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    if (form == WITH_ENVIRONMENT)
        return execve(file, words, va_arg(rest, char **));
    return form == SEARCHING ? execvp(file, words) : execv(file, words);
}

#define LISTED(name, form)                                                                         \
    HR_EXPORT int name(const char *file, const char *first, ...) {                                 \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_listed(form, file, first, rest);                                         \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
LISTED(execl, PLAIN)
LISTED(execlp, SEARCHING)
LISTED(execle, WITH_ENVIRONMENT)
