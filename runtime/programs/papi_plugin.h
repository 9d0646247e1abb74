/* The plugin counters.so, which holds all calls of PAPI. This is its part for
 * headroom-translate, which can so say why PAPI does not load. */
#ifndef HR_PAPI_PLUGIN_H
#define HR_PAPI_PLUGIN_H

#include "runtime/probes/counters/translation.h"

/* What PAPI last asked perf_event_open for. PAPI has no call that tells an event's encoding. */
struct hr_perf_request {
    struct hr_perf_event event;
    bool is_for_thread;
};

/* `translations` start as zeros. The caller keeps `request` up to date while this runs. */
HR_EXPORT void hr_papi_translate(char *const *names, int count, struct hr_perf_request *request,
                                 struct hr_translation *translations);

#endif
