/* Finds out which of the counters that were asked for work here, and why the others do not. PAPI
 * says what a name means; where that leads nowhere, the kernel's generic event is tried. */
#ifndef HR_COUNTERS_CHOICE_H
#define HR_COUNTERS_CHOICE_H

#include "runtime/base/options.h"
#include "runtime/format/states.h"
#include "runtime/probes/counters/group.h"
#include "runtime/probes/counters/translation.h"

struct hr_chosen_counter {
    char name[HR_COUNTER_NAME_BYTES]; /* As PAPI spells it. */
    char missing_because[320];        /* Empty if it works. */
    bool is_generic;
    bool is_left_out; /* One of the defaults that this CPU has no use for. */
    enum hr_counter_scope scope;
    int64_t weights[HR_MAX_GROUP_EVENTS], divisor; /* For a thread's: of the group's events. */
    int64_t total;                                 /* For a process's or a node's. */
};

#define HR_EXPLAIN(counter, ...)                                                                   \
    (void)snprintf((counter)->missing_because, sizeof(counter)->missing_because, __VA_ARGS__)

/* The counters are in the order of the option. Each thread opens the events as one group. */
struct hr_counter_choice {
    int counter_count, event_count;
    struct hr_chosen_counter counters[HR_MAX_COUNTERS];
    struct hr_perf_event events[HR_MAX_GROUP_EVENTS];
};

/* Fills a choice that starts as zeros, and must last. Call it once. */
void hr_choose_counters(struct hr_counter_choice *choice, const struct hr_options *options);

/* The reason for EMFILE from hr_group_open. */
#define HR_TOO_FEW_DESCRIPTORS "too few file descriptors; raise `ulimit -n`"
#define HR_DESCRIPTORS_CLOSED "the program closed the counters' file descriptors"

#endif
