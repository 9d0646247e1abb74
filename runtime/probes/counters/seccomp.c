#include "runtime/probes/counters/seccomp.h"

#include "runtime/base/small_file.h"
#include "runtime/probes/counters/translation.h"

enum { UNKNOWN = -1 };

static int64_t tried_filters;
static bool were_survived;

/* Before Linux 5.9 it only tells none from some. Asking prctl would itself be a risk. */
static int64_t count_filters(void) {
    static char status[16384]; /* The list of groups comes first, and can be long. */
    hr_read_file("/proc/thread-self/status", status, sizeof status);
    int64_t filters = hr_number_after(status, "Seccomp_filters");
    return filters != UNKNOWN ? filters : hr_number_after(status, "Seccomp:");
}

const char *hr_try_seccomp_filters(void) {
    tried_filters = count_filters();
    if (tried_filters == 0)
        return NULL;
    enum hr_trial trial = hr_try_perf_event_open();
    were_survived = trial == HR_TRIAL_SURVIVED;
    if (trial == HR_TRIAL_KILLED)
        return "a seccomp filter kills any process that calls perf_event_open, which PAPI needs "
               "too";
    if (trial == HR_TRIAL_NOT_MADE)
        return "a seccomp filter might kill the program on perf_event_open, and "
               "headroom-translate could not run to find out";
    return NULL;
}

const char *hr_check_for_new_filters(void) {
    return tried_filters != UNKNOWN && count_filters() > tried_filters
               ? "the program has added a seccomp filter, which might kill it on perf_event_open"
               : NULL;
}

bool hr_filters_are_harmless(void) {
    int64_t filters = count_filters();
    return filters == 0 || (were_survived && filters == tried_filters);
}
