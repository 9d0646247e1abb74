/* A preload that stands in for an Intel PMU with FAKE_COUNTERS general counters, beside the fixed
 * ones for cycles and instructions. The program seems to retire the same instructions between any
 * two readings: 1000 of the kind with the lowest unit mask of FP_ARITH_INST_RETIRED, 2000 of the
 * next, and so on. Every other event rises by 1000. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FP_ARITH = 0xc7, MOST_EVENTS = 16 };

/* Of the group that was opened last. The program has one thread. */
static uint64_t rises[MOST_EVENTS], readings;
static int events, general;

static int is_fixed(const struct perf_event_attr *event) {
    uint64_t code = event->config & 0xffff;
    return event->type == PERF_TYPE_HARDWARE || code == 0x3c || code == 0xc0;
}

/* Returns whether it fits. */
static int add(struct perf_event_attr *event, int leader) {
    if (event->type == PERF_TYPE_SOFTWARE && !event->read_format) /* The sampler's clock. */
        return 1;
    if (leader < 0)
        events = general = 0;
    general += event->type == PERF_TYPE_RAW && !is_fixed(event);
    uint64_t rise = (event->config & 0xff) == FP_ARITH ? 0 : 1000;
    for (int bit = 0; bit < 8 && (event->config & 0xff) == FP_ARITH; bit++)
        rise += (event->config >> (8 + bit) & 1) * 1000 * (bit + 1);
    rises[events++ % MOST_EVENTS] = rise;
    event->type = PERF_TYPE_SOFTWARE;
    event->config = PERF_COUNT_SW_TASK_CLOCK;
    const char *most = getenv("FAKE_COUNTERS");
    return !most || general <= strtol(most, NULL, 10);
}

long syscall(long number, ...) {
    __typeof__(&syscall) real = (__typeof__(real))dlsym(RTLD_NEXT, "syscall");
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
    if (number == SYS_perf_event_open) {
        struct perf_event_attr event = *(struct perf_event_attr *)given.pointers[0];
        if (add(&event, (int)numbers[3]))
            return real(number, &event, numbers[1], numbers[2], numbers[3], numbers[4]);
        errno = EINVAL;
        return -1;
    }
    long result =
        real(number, numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]);
    uint64_t id, *reading = given.pointers[1];
    if (number == SYS_read && result > 0 && ioctl((int)numbers[0], PERF_EVENT_IOC_ID, &id) == 0) {
        readings++;
        for (int i = 0; i < events; i++) /* After the size and two times. */
            reading[3 + i] = readings * rises[i];
    }
    return result;
}
