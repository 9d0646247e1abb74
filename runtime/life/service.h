/* Our own thread. It empties the samplers' rings, notes the timeline, and saves a snapshot every
 * few seconds, so that none of that is on the program's threads. */
#ifndef HR_SERVICE_H
#define HR_SERVICE_H

#include "runtime/life/output.h"

void hr_service_start(void);

/* Does not wait for it. */
void hr_service_stop(void);

/* Stops it and waits, so that the program's exit handlers do not run in our thread. */
void hr_service_join(void);

/* Saves a snapshot now. Our thread does the work, because the caller may have been interrupted
 * inside malloc or with a lock held. Safe in a signal handler if `ending->last` is false. */
bool hr_service_save(const struct hr_ending *ending, int patience_ms);

double hr_service_cpu_s(void);

#endif
