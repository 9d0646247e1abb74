#include "runtime/base/this_process.h"

#include "runtime/base/clock.h"
#include "runtime/base/small_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pid_t own_pid;
static int64_t start_ns, start_unix_ns;

void hr_note_process_start(void) {
    own_pid = getpid();
    start_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    start_unix_ns = hr_nanoseconds(CLOCK_REALTIME);
}

bool hr_is_own_process(void) { return getpid() == own_pid; }

bool hr_only_this_thread_is_left(int *status) {
    /* The folder has two links, and one for each thread. The first thread stays as a zombie, which
     * has no program. Neither look takes a descriptor. */
    struct stat threads;
    char text[1024];
    if (stat("/proc/self/task", &threads) != 0 || threads.st_nlink != 2 + 2 ||
        readlink("/proc/self/exe", text, sizeof text) >= 0)
        return false;
    enum { STATE_FIELD = 3, THREADS_FIELD = 20, EXIT_CODE_FIELD = 52 };
    hr_read_file("/proc/self/stat", text, sizeof text);
    const char *field = strrchr(text, ')');
    if (!field || strncmp(field, ") Z", strlen(") Z")) != 0)
        return false;
    *status = 0;
    for (int number = STATE_FIELD; (field = strchr(field + 1, ' ')); number++) {
        if (number == THREADS_FIELD && strtol(field, NULL, 10) != 2)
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
