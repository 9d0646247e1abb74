/* A group of the kernel's perf events: they count in one thread, and are read together. */
#ifndef HR_COUNTERS_GROUP_H
#define HR_COUNTERS_GROUP_H

#include "runtime/probes/counters/descriptors.h"
#include "runtime/probes/counters/events.h"

enum { HR_MAX_GROUP_EVENTS = 16 };

/* A program may close descriptors that it did not open, and use their numbers again. The kernel's
 * id of each event tells whether a descriptor is still ours. */
struct hr_group {
    int count;
    struct hr_descriptor descriptors[HR_MAX_GROUP_EVENTS];
    uint64_t event_ids[HR_MAX_GROUP_EVENTS];
};

/* As the kernel writes it. A group does not run while others need the CPU's counters. */
struct hr_group_reading {
    int64_t count, enabled_ns, running_ns, values[HR_MAX_GROUP_EVENTS];
};

/* Starts counting in the calling thread. Returns 0 or an errno, EMFILE if descriptors are short.
 * One thread at a time may open and close. */
int hr_group_open(struct hr_group *group, const struct hr_perf_event *events, int count);
void hr_group_close(struct hr_group *group);

/* False if the program closed a descriptor, or a pinned group lost the CPU's counters. For any
 * thread, and safe in a signal handler. */
bool hr_group_read(const struct hr_group *group, struct hr_group_reading *reading);

#endif
