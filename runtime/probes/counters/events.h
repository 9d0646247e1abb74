/* A counter in the kernel's terms. A PAPI preset may be a sum of several of the kernel's events. */
#ifndef HR_COUNTERS_EVENTS_H
#define HR_COUNTERS_EVENTS_H

#include "runtime/base/base.h"

enum { HR_MAX_TERMS = 12 };

/* The fields of the kernel's perf_event_attr that say what is counted. */
struct hr_perf_event {
    uint64_t config, config1, config2;
    uint32_t type;
    int cpu;
    bool on_one_cpu; /* It counts only while the thread is on `cpu`. */
    bool exclude_user, exclude_kernel, exclude_hv, exclude_host, exclude_guest;
};

/* The counter is the sum of each event's count times its weight, over the divisor. */
struct hr_formula {
    int term_count;
    struct hr_perf_event events[HR_MAX_TERMS];
    int64_t weights[HR_MAX_TERMS], divisor;
};

#endif
