#include "runtime/probes/counters/group.h"

#include "runtime/base/small_file.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel numbers events from 1. Gives 0 for any other descriptor. */
static uint64_t event_id(int descriptor) {
    uint64_t id = 0;
    return ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

static bool is_ours(const struct hr_group *group, int member) {
    return event_id(group->descriptors[member].number) == group->event_ids[member];
}

/* The group is not pinned, so it gives way to those that are, as a program's PAPI sets are.
 * One for a single CPU is, since its time running cannot tell giving way from being elsewhere. */
static int add_event(struct hr_group *group, const struct hr_perf_event *event) {
    int leader = group->count ? group->descriptors[0].number : -1;
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = event->type,
                                         .config = event->config,
                                         .config1 = event->config1,
                                         .config2 = event->config2,
                                         .exclude_user = event->exclude_user,
                                         .exclude_kernel = event->exclude_kernel,
                                         .exclude_hv = event->exclude_hv,
                                         .exclude_host = event->exclude_host,
                                         .exclude_guest = event->exclude_guest,
                                         .disabled = leader < 0,
                                         .pinned = leader < 0 && event->on_one_cpu,
                                         .read_format = PERF_FORMAT_GROUP |
                                                        PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                        PERF_FORMAT_TOTAL_TIME_RUNNING};
    int opened = (int)syscall(SYS_perf_event_open, &attributes, 0,
                              event->on_one_cpu ? event->cpu : -1, leader, PERF_FLAG_FD_CLOEXEC);
    if (opened < 0)
        return errno;
    uint64_t id = event_id(opened);
    if (id == 0) {
        close(opened);
        return ENOTTY;
    }
    if (!hr_descriptor_move_away(opened, &group->descriptors[group->count]))
        return EMFILE;
    group->event_ids[group->count++] = id;
    return 0;
}

int hr_group_open(struct hr_group *group, const struct hr_perf_event *events, int count) {
    int failure = 0;
    group->count = 0;
    for (int i = 0; i < count && !failure; i++)
        failure = add_event(group, &events[i]);
    if (!failure && ioctl(group->descriptors[0].number, PERF_EVENT_IOC_ENABLE, 0) != 0)
        failure = errno;
    if (failure)
        hr_group_close(group);
    return failure;
}

void hr_group_close(struct hr_group *group) {
    for (int member = group->count - 1; member >= 0; member--) {
        if (is_ours(group, member))
            close(group->descriptors[member].number);
        hr_descriptor_release(group->descriptors[member]);
    }
    group->count = 0;
}

bool hr_group_read(const struct hr_group *group, struct hr_group_reading *reading) {
    if (!is_ours(group, 0))
        return false;
    /* Not the C library's read, which is a cancellation point. */
    long got = syscall(SYS_read, group->descriptors[0].number, reading, sizeof *reading);
    __atomic_add_fetch(&hr_own_bytes_read, hr_max(0, got), __ATOMIC_RELAXED);
    /* A member that was closed has left the group. */
    return got > 0 && reading->count == group->count;
}
