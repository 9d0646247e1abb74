#include "runtime/base/this_process.h"

#include "runtime/base/clock.h"
#include "runtime/base/small_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static pid_t own_pid;
static int64_t start_ns, start_unix_ns;

void hr_note_process_start(void) {
    own_pid = getpid();
    start_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    start_unix_ns = hr_nanoseconds(CLOCK_REALTIME);
}

bool hr_is_own_process(void) { return getpid() == own_pid; }

/* Leaves `path` as it is unless this line of /proc/self/maps has a file at the address. */
static bool take_file_at(const char *line, uintptr_t address, char path[PATH_MAX]) {
    char *rest;
    uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + (*rest == '-'), &rest, 16);
    const char *file = strchr(rest, '/');
    if (address < start || address >= end || !file || strlen(file) >= PATH_MAX)
        return false;
    memcpy(path, file, strlen(file) + 1);
    return true;
}

static void find_file_at(uintptr_t address, char path[PATH_MAX]) {
    char piece[1024], line[PATH_MAX + 128];
    size_t length = 0;
    bool found = false;
    long maps = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC), got;
    if (maps < 0)
        return;
    while (!found && (got = syscall(SYS_read, maps, piece, sizeof piece)) > 0) {
        __atomic_add_fetch(&hr_own_bytes_read, got, __ATOMIC_RELAXED);
        for (long at = 0; at < got && !found; at++) {
            if (piece[at] == '\n') {
                line[length] = '\0';
                length = 0;
                found = take_file_at(line, address, path);
            } else if (length < sizeof line - 1) {
                line[length++] = piece[at];
            }
        }
    }
    syscall(SYS_close, maps);
}

void hr_find_program(char path[PATH_MAX]) {
    path[hr_max(0, readlink("/proc/self/exe", path, PATH_MAX - 1))] = '\0';
    /* If the kernel loaded no interpreter, what it ran was the loader itself. That then puts the
     * program's entry point in place of its own. */
    if (!getauxval(AT_BASE))
        find_file_at(getauxval(AT_ENTRY), path);
}

bool hr_only_own_threads_are_left(int own_threads, int *status) {
    /* The folder has two links, and one for each thread. The first thread stays as a zombie, which
     * has no program. Neither look takes a descriptor. */
    struct stat threads;
    char text[1024];
    if (stat("/proc/self/task", &threads) != 0 || (int)threads.st_nlink != 2 + 1 + own_threads ||
        readlink("/proc/self/exe", text, sizeof text) >= 0)
        return false;
    enum { STATE_FIELD = 3, THREADS_FIELD = 20, EXIT_CODE_FIELD = 52 };
    hr_read_file("/proc/self/stat", text, sizeof text);
    const char *field = strrchr(text, ')');
    if (!field || strncmp(field, ") Z", strlen(") Z")) != 0)
        return false;
    *status = 0;
    for (int number = STATE_FIELD; (field = strchr(field + 1, ' ')); number++) {
        if (number == THREADS_FIELD && strtol(field, NULL, 10) != 1 + own_threads)
            return false;
        if (number == EXIT_CODE_FIELD)
            *status = (int)strtol(field, NULL, 10);
    }
    return true;
}

double hr_process_start_unix_s(void) { return 1e-9 * (double)start_unix_ns; }

int64_t hr_process_start_unix_ns(void) { return start_unix_ns; }

double hr_process_age_s(void) {
    return 1e-9 * (double)(hr_nanoseconds(CLOCK_MONOTONIC) - start_ns);
}
