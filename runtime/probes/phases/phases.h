/* Phases that the program names. Entering and leaving one reads every thread's totals, so the hot
 * path only notes which are open. */
#ifndef HR_PHASES_H
#define HR_PHASES_H

#include "runtime/threads/probe.h"

enum { HR_MAX_PHASES = 64 };

/* A bit for each phase that is open. Needs no lock. */
HR_EXPORT extern uint64_t hr_open_phases;

extern struct hr_probe hr_phases_probe;

void hr_cross_phase_edge(const char *name, bool begins);

#endif
