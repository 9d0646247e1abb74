/* The plugin counters.so, which keeps PAPI out of processes that count nothing. Only `read` may run
 * beside another of its functions. */
#ifndef HR_PAPI_PLUGIN_H
#define HR_PAPI_PLUGIN_H

#include "runtime/core/options.h"

/* The most event sets that may be open at once. */
enum { HR_MAX_EVENT_SETS = 1024 };

struct hr_counter_choice {
    char name[HR_COUNTER_NAME_BYTES]; /* As asked for, and then as PAPI spells it. */
    char missing_because[256];
};

struct hr_papi {
    /* Tries the counters together, and returns how many work. Those are what a set counts. */
    int (*choose)(struct hr_counter_choice *choices, int count);
    /* Starts counting in the calling thread. Returns its set, or -1. */
    int (*open)(void);
    /* For any thread, and for a signal handler, but for one at a time on each set. */
    bool (*read)(int set, long long *values);
    /* For the thread that opened the set. */
    void (*close)(int set);
};

HR_EXPORT extern const struct hr_papi hr_papi;

#endif
