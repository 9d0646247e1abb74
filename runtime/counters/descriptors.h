/* The perf_event descriptors behind an event set. A program may close descriptors that it did not
 * open and use their numbers again, and PAPI would then read and close the program's files. */
#ifndef HR_DESCRIPTORS_H
#define HR_DESCRIPTORS_H

#include "runtime/core/base.h"

enum { HR_MAX_SET_DESCRIPTORS = 16 };

struct hr_descriptors {
    int count;
    int numbers[HR_MAX_SET_DESCRIPTORS];
    uint64_t event_ids[HR_MAX_SET_DESCRIPTORS];
};

/* Finds those opened since the last call, and keeps them from programs that are exec'd. For one
 * thread at a time. */
void hr_descriptors_find_new(struct hr_descriptors *found);

/* Safe in a signal handler. */
bool hr_descriptors_intact(const struct hr_descriptors *descriptors);

#endif
