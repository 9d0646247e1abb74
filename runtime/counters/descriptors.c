#include "runtime/counters/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

/* The kernel numbers events in rising order from 1. Gives 0 for any other descriptor. */
static uint64_t event_id(int descriptor) {
    uint64_t id = 0;
    return ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

void hr_descriptors_find_new(struct hr_descriptors *found) {
    /* New descriptors take the lowest free numbers, but other threads may free some meanwhile. */
    enum { MOST_GAPS = 32 };
    static uint64_t newest;
    uint64_t known = newest;
    found->count = 0;
    for (int number = 0, gaps = 0; gaps < MOST_GAPS; number++) {
        errno = 0;
        uint64_t id = event_id(number);
        gaps += errno == EBADF;
        if (id <= known || found->count == HR_MAX_SET_DESCRIPTORS)
            continue;
        fcntl(number, F_SETFD, FD_CLOEXEC);
        found->numbers[found->count] = number;
        found->event_ids[found->count++] = id;
        newest = id > newest ? id : newest;
    }
}

bool hr_descriptors_intact(const struct hr_descriptors *descriptors) {
    for (int i = 0; i < descriptors->count; i++)
        if (event_id(descriptors->numbers[i]) != descriptors->event_ids[i])
            return false;
    return true;
}
