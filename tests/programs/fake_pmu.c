/* A preload that stands in for a PMU on any machine. Cycles count as the thread's CPU time in
 * nanoseconds, and every other hardware event as its page faults. FAKE_PMU gives it a flaw:
 *   absent     there is no PMU
 *   paranoid   kernel.perf_event_paranoid is 4
 *   small      a group holds two hardware events
 *   taken      others hold all its counters, so groups never run
 *   shared     groups run for half of the time */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static __typeof__(&syscall) real;
static const char *flaw;
static _Thread_local __attribute__((tls_model("initial-exec"))) int hardware_in_group;

static bool has_flaw(const char *name) { return flaw && strcmp(flaw, name) == 0; }

static long fail(int reason) {
    errno = reason;
    return -1;
}

static long open_event(struct perf_event_attr event, const long *rest) {
    enum { INTEL_CYCLES = 0x3c };
    bool is_hardware = event.type == PERF_TYPE_RAW || event.type == PERF_TYPE_HARDWARE;
    bool is_cycles = event.type == PERF_TYPE_RAW ? (event.config & 0xffff) == INTEL_CYCLES
                                                 : event.config == PERF_COUNT_HW_CPU_CYCLES;
    hardware_in_group = ((int)rest[2] < 0 ? 0 : hardware_in_group) + is_hardware;
    if (has_flaw("paranoid"))
        return fail(EACCES);
    if (is_hardware && has_flaw("absent"))
        return fail(ENOENT);
    if (hardware_in_group > 2 && has_flaw("small"))
        return fail(EINVAL);
    if (is_hardware) {
        event.type = PERF_TYPE_SOFTWARE;
        event.config = is_cycles ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
        event.config1 = 0;
    }
    return real(SYS_perf_event_open, &event, rest[0], rest[1], rest[2], rest[3]);
}

/* A group reads as its size, its time enabled, its time running, and its counts. */
static void shorten_running_time(int descriptor, uint64_t *reading) {
    uint64_t id = 0;
    if (((has_flaw("taken") && hardware_in_group) || has_flaw("shared")) &&
        ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0)
        reading[2] = has_flaw("taken") ? 0 : reading[1] / 2;
}

static long file_that_holds(const char *text) {
    int file = memfd_create("setting", MFD_CLOEXEC);
    return pwrite(file, text, strlen(text), 0) < 0 ? -1 : file;
}

long syscall(long number, ...) {
    if (!real) {
        flaw = getenv("FAKE_PMU");
        real = (__typeof__(real))dlsym(RTLD_NEXT, "syscall");
    }
    union {
        long numbers[6];
        void *pointers[6];
    } given;
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        given.numbers[i] = va_arg(list, long);
    va_end(list);
    const long *numbers = given.numbers;
    if (number == SYS_perf_event_open)
        return open_event(*(struct perf_event_attr *)given.pointers[0], numbers + 1);
    if (number == SYS_openat && has_flaw("paranoid") && strstr(given.pointers[1], "_paranoid"))
        return file_that_holds("4\n");
    long result =
        real(number, numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]);
    if (number == SYS_read && result > 0)
        shorten_running_time((int)numbers[0], given.pointers[1]);
    return result;
}
