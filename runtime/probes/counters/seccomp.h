/* A seccomp filter may answer a rare call, such as perf_event_open, by killing the process. So
 * where there is a filter, a helper, which inherits it, makes those calls first. */
#ifndef HR_COUNTERS_SECCOMP_H
#define HR_COUNTERS_SECCOMP_H

#include "runtime/base/base.h"

/* For one thread at a time. Each gives NULL if the calling thread may try perf_event_open, and else
 * the reason, which lasts. */

/* Before the first event. */
const char *hr_try_seccomp_filters(void);

/* After that, in each thread: the program may have added a filter since. */
const char *hr_check_for_new_filters(void);

/* For those that make no trial of their own: there is no filter, or only those that were tried. */
bool hr_filters_are_harmless(void);

/* The same for the calls of hr_take_own_descriptors. It makes the trial if nothing else has. */
bool hr_filters_allow_own_descriptors(void);

#endif
