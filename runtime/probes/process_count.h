/* The part of a growing count of the whole process that falls in the window. */
#ifndef HR_PROCESS_COUNT_H
#define HR_PROCESS_COUNT_H

#include "runtime/base/base.h"

struct hr_process_count {
    int64_t last, total;
};

/* For a probe's `account_process`. A reading that is negative, or below the last, is ignored. */
static inline void hr_update_process_count(struct hr_process_count *count, int64_t now,
                                           bool counts) {
    if (now < count->last)
        return;
    count->total += counts ? now - count->last : 0;
    count->last = now;
}

#endif
