/* Asks PAPI what counters' names mean. PAPI runs in a process of its own, headroom-translate, and
 * not in the program's: there it would change signal actions and the state of the C library, and
 * share its own state with a program that uses it too. */
#ifndef HR_TRANSLATION_H
#define HR_TRANSLATION_H

#include "runtime/probes/counters/events.h"

/* The translator writes one for each of its arguments. */
struct hr_translation {
    enum {
        HR_TRANSLATED,
        HR_PAPI_FAILED, /* It did not load or start, or does not know the CPU. */
        HR_NO_SUCH_EVENT,
        HR_CPU_LACKS_PRESET,
        HR_NOT_A_THREADS_COUNT,
    } outcome;
    char reason[200]; /* For a user, unless it was translated. */
    struct hr_formula formula;
};

/* Fills a translation for each of up to HR_MAX_COUNTERS names, whatever goes wrong. */
void hr_translate(const char *const *names, int count, struct hr_translation *translations);

/* The translator without arguments makes the calls that a seccomp filter may kill for. */
enum hr_trial { HR_TRIAL_NOT_MADE, HR_TRIAL_KILLED, HR_TRIAL_SURVIVED };
struct hr_trials {
    enum hr_trial perf_events, own_descriptors;
};
struct hr_trials hr_try_rare_calls(void);

#endif
