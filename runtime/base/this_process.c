#include "runtime/base/this_process.h"

#include "runtime/base/clock.h"

#include <unistd.h>

static pid_t own_pid;
static int64_t start_ns, start_unix_ns;

void hr_note_process_start(void) {
    own_pid = getpid();
    start_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    start_unix_ns = hr_nanoseconds(CLOCK_REALTIME);
}

bool hr_is_own_process(void) { return getpid() == own_pid; }

double hr_process_start_unix_s(void) { return 1e-9 * (double)start_unix_ns; }

double hr_process_age_s(void) {
    return 1e-9 * (double)(hr_nanoseconds(CLOCK_MONOTONIC) - start_ns);
}
