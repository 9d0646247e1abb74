#include "runtime/process/serial.h"

#include "runtime/base/clock.h"
#include "runtime/base/helper.h"
#include "runtime/base/options.h"
#include "runtime/base/this_process.h"
#include "runtime/format/launchers.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool is_chosen, has_forked;
static int64_t inherited_ns; /* Of children from before the exec, such as Slurm's TaskProlog. */

static int64_t children_cpu_ns(void) {
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    return hr_rusage_cpu_ns(&children) - hr_helpers_cpu_ns();
}

static bool starts_with_any(const char *text, const char *const *starts) {
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}
#define STARTS_WITH(text, ...) starts_with_any(text, (const char *const[]){__VA_ARGS__, NULL})

/* For a script, the path is the script's and the name its interpreter's. */
static bool is_system_command(const char *name) {
    const char *path = (const char *)getauxval(AT_EXECFN);
    return path && STARTS_WITH(path, "/usr/bin/", "/bin/", "/usr/sbin/", "/sbin/", "/usr/lib") &&
           !STARTS_WITH(name, "python", "pypy", "julia", "java", "octave") &&
           strcmp(name, "R") != 0;
}

static bool is_slurms_task(void) {
    const char *task = getenv("SLURM_TASK_PID");
    return task && strtol(task, NULL, 10) == getpid();
}

static void note_fork(void) { HR_STORE(has_forked, true); }

bool hr_choose_as_serial(void) {
    const char *name = program_invocation_short_name;
    is_chosen = (!is_system_command(name) || is_slurms_task()) && !getenv("HEADROOM_RUN") &&
                hr_options_ask_for_serial() && hr_launcher_named(name) == HR_NO_LAUNCHER &&
                !STARTS_WITH(name, "headroom-");
    if (is_chosen) {
        inherited_ns = children_cpu_ns();
        pthread_atfork(NULL, note_fork, NULL);
    }
    return is_chosen;
}

bool hr_is_chosen_as_serial(void) { return is_chosen; }

bool hr_serial_did_nothing(void) {
    const double short_s = 1, least_busy_share = 0.01, least_children_s = 1e-3;
    if (!is_chosen)
        return false;
    double children_s = 1e-9 * (double)(children_cpu_ns() - inherited_ns);
    double own_s = 1e-9 * (double)hr_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    /* Forked workers, as of Python's multiprocessing, leave no profiles of their own. */
    own_s += HR_LOAD(has_forked) ? children_s : 0;
    double age_s = hr_process_age_s();
    return age_s < short_s ||
           (children_s > least_children_s && own_s < 0.1 + least_busy_share * age_s);
}
