/* Counters for each thread: exact totals over the window, and from the sampler an estimate of
 * their useful part. Callers hold hr_slots_lock, but for hr_counters_sample. */
#ifndef HR_COUNTERS_H
#define HR_COUNTERS_H

#include "runtime/core/base.h"
#include "runtime/counters/group.h"
#include "runtime/profile/profile.h"

/* Arrays are in the order of the counters that work. */
struct hr_thread_counters {
    struct hr_group group;
    bool open;
    bool ever_open, missed; /* The totals are exact only if no life was missed. */
    struct hr_group_reading accounted;
    int64_t total[HR_MAX_COUNTERS], enabled_ns, running_ns;
    int64_t sampled[HR_MAX_COUNTERS];
    int64_t in_samples[HR_MAX_COUNTERS], in_useful_samples[HR_MAX_COUNTERS];
};

/* Finds out which counters work. */
void hr_counters_start(void);

/* Called by the thread itself. */
void hr_counters_begin_life(struct hr_thread_counters *counters);
void hr_counters_end_life(struct hr_thread_counters *counters);

/* `why` must last. */
void hr_counters_missed(struct hr_thread_counters *counters, const char *why);

/* Adds what the counters rose by if `counts`. */
void hr_counters_account(struct hr_thread_counters *counters, bool counts);

void hr_counters_clear(struct hr_thread_counters *counters);

/* What each rose by since the last sample, by its id in /counters. For the signal handler. */
void hr_counters_sample(struct hr_thread_counters *counters, enum hr_state state,
                        float risen[HR_MAX_COUNTERS]);

bool hr_counters_in_use(void);

/* Fill /counters, and one thread's rows of /thread_counters. */
void hr_counters_collect(struct hr_profile *profile);
void hr_counters_collect_thread(const struct hr_thread_counters *counters,
                                struct hr_profile *profile, const struct hr_thread *thread);

#endif
