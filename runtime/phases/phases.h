/* Phases that the program names. Entering and leaving one reads every thread's totals, so the hot
 * path only notes which are open. Callers hold hr_slots_lock. */
#ifndef HR_PHASES_H
#define HR_PHASES_H

#include "runtime/core/record.h"
#include "runtime/profile/profile.h"

enum { HR_MAX_PHASES = 64 };

/* A bit for each phase that is open. Needs no lock. */
HR_EXPORT extern uint64_t hr_open_phases;

struct hr_history;

/* Phases that are open stay open. */
void hr_phases_restart(int64_t now);

void hr_phases_collect_thread(const struct hr_history *history, const struct hr_record *record,
                              struct hr_profile *profile, const struct hr_thread *thread,
                              int64_t now, double seconds_per_tick);

#endif
