#include "runtime/probes/counters/seccomp.h"

#include "runtime/base/small_file.h"
#include "runtime/probes/counters/translation.h"

enum { UNKNOWN = -1 };

static int64_t tried_filters;
static struct hr_trials trials;
static bool has_tried;

/* Before Linux 5.9 it only tells none from some. Asking prctl would itself be a risk. */
static int64_t count_filters(void) {
    static char status[16384]; /* The list of groups comes first, and can be long. */
    hr_read_file("/proc/thread-self/status", status, sizeof status);
    int64_t filters = hr_number_after(status, "Seccomp_filters");
    return filters != UNKNOWN ? filters : hr_number_after(status, "Seccomp:");
}

const char *hr_try_seccomp_filters(void) {
    has_tried = true;
    tried_filters = count_filters();
    if (tried_filters == 0)
        return NULL;
    trials = hr_try_rare_calls();
    if (trials.perf_events == HR_TRIAL_KILLED)
        return "a seccomp filter kills any process that calls perf_event_open, which PAPI needs "
               "too";
    if (trials.perf_events == HR_TRIAL_NOT_MADE)
        return "a seccomp filter might kill the program on perf_event_open, and "
               "headroom-translate could not run to find out";
    return NULL;
}

const char *hr_check_for_new_filters(void) {
    return tried_filters != UNKNOWN && count_filters() > tried_filters
               ? "the program has added a seccomp filter, which might kill it on perf_event_open"
               : NULL;
}

static bool is_safe(enum hr_trial trial) {
    int64_t filters = count_filters();
    return filters == 0 || (trial == HR_TRIAL_SURVIVED && filters == tried_filters);
}

bool hr_filters_are_harmless(void) { return is_safe(trials.perf_events); }

bool hr_filters_allow_own_descriptors(void) {
    if (!has_tried)
        hr_try_seccomp_filters();
    return is_safe(trials.own_descriptors);
}
