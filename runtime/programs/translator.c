/* headroom-translate NAME...: writes a struct hr_translation for each counter. Without names
 * it finds out which system calls a seccomp filter kills for. */
#include "runtime/base/own_descriptors.h"
#include "runtime/format/states.h"
#include "runtime/programs/papi_plugin.h"
#include "runtime/programs/private_program.h"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct hr_perf_request request;

static void note_request(const struct perf_event_attr *wanted, int process, int cpu) {
    request.is_for_thread = process == 0;
    request.event = (struct hr_perf_event){.type = wanted->type,
                                           .cpu = cpu < 0 ? 0 : cpu,
                                           .on_one_cpu = cpu >= 0,
                                           .config = wanted->config,
                                           .config1 = wanted->config1,
                                           .config2 = wanted->config2,
                                           .exclude_user = wanted->exclude_user,
                                           .exclude_kernel = wanted->exclude_kernel,
                                           .exclude_hv = wanted->exclude_hv,
                                           .exclude_host = wanted->exclude_host,
                                           .exclude_guest = wanted->exclude_guest};
}

/* Stands in front of the C library's. PAPI gets an event that counts nothing in place of each that
 * it asks for: whether the real one works is for the runtime to find out, with the kernel's own
 * reason. */
HR_EXPORT long syscall(long number, ...) {
    __typeof__(&syscall) real = (__typeof__(real))dlsym(RTLD_NEXT, "syscall");
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (size_t i = 0; i < HR_LENGTH(rest); i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (number != SYS_perf_event_open)
        return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
    const struct perf_event_attr *wanted = first;
    note_request(wanted, (int)rest[0], (int)rest[1]);
    struct perf_event_attr dummy = {.size = sizeof dummy,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .read_format = wanted->read_format,
                                    .disabled = wanted->disabled,
                                    .exclude_kernel = true};
    return real(number, &dummy, 0L, -1L, rest[2], rest[3]);
}

static void *load_papi(void) {
    void *plugin = dlopen(hr_beside_program("counters.so"), RTLD_LAZY | RTLD_LOCAL);
    return plugin ? dlsym(plugin, "hr_papi_translate") : NULL;
}

static void open_perf_event(void) {
    syscall(SYS_perf_event_open, &(struct perf_event_attr){0}, 0L, -1L, -1L, PERF_FLAG_FD_CLOEXEC,
            0L);
}

static void leave_descriptors(void) {
    if (!hr_start_empty_table())
        syscall(SYS_unshare, CLONE_FILES);
}

static enum hr_trial try_in_child(void (*call)(void)) {
    pid_t child = fork();
    if (child == 0) {
        call();
        _exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return HR_TRIAL_NOT_MADE;
    return WIFSIGNALED(status) ? HR_TRIAL_KILLED : HR_TRIAL_SURVIVED;
}

static int try_calls(int output) {
    prctl(PR_SET_DUMPABLE, 0); /* A core that goes to a pipe ignores the limit on its size. */
    signal(SIGCHLD, SIG_DFL);
    struct hr_trials trials = {try_in_child(open_perf_event), try_in_child(leave_descriptors)};
    return write(output, &trials, sizeof trials) != sizeof trials;
}

int main(int argument_count, char **arguments) {
    static struct hr_translation translations[HR_MAX_COUNTERS];
    int count = (int)hr_clamp(argument_count - 1, 0, HR_MAX_COUNTERS);
    int output = hr_contain_helper();
    if (count == 0)
        return try_calls(output);
    __typeof__(&hr_papi_translate) translate = (__typeof__(translate))load_papi();
    if (translate) {
        translate(arguments + 1, count, &request, translations);
    } else {
        struct hr_translation failure = {.outcome = HR_PAPI_FAILED};
        snprintf(failure.reason, sizeof failure.reason, "PAPI did not load (%.170s)", dlerror());
        for (int i = 0; i < count; i++)
            translations[i] = failure;
    }
    size_t size = (size_t)count * sizeof *translations;
    _exit(write(output, translations, size) == (ssize_t)size ? 0 : 1);
}
