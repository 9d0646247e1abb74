/* Finds out which of the counters that were asked for work here, and why the others do not. PAPI
 * says what a name means; where that leads nowhere, the kernel's generic event is tried. */
#ifndef HR_COUNTERS_CHOICE_H
#define HR_COUNTERS_CHOICE_H

#include "runtime/base/options.h"
#include "runtime/probes/counters/group.h"
#include "runtime/probes/counters/translation.h"

struct hr_chosen_counter {
    char name[HR_COUNTER_NAME_BYTES]; /* As PAPI spells it. */
    char missing_because[320];        /* Empty if it works. */
    bool is_generic;
    int64_t weights[HR_MAX_GROUP_EVENTS]; /* Of the group's events. */
};

/* The counters are in the order of the option. Each thread opens the events as one group. */
struct hr_counter_choice {
    int counter_count, event_count;
    struct hr_chosen_counter counters[HR_MAX_COUNTERS];
    struct hr_perf_event events[HR_MAX_GROUP_EVENTS];
};

/* Fills a choice that starts as zeros. For one thread at a time. */
void hr_choose_counters(struct hr_counter_choice *choice, const struct hr_options *options);

/* The reason for EMFILE from hr_group_open. */
#define HR_TOO_FEW_DESCRIPTORS "too few file descriptors; raise `ulimit -n`"

#endif
