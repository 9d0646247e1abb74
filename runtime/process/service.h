/* Our own thread. It gives the probes their ticks and saves snapshots as saving.h says, so that
 * none of that is on the program's threads. It must never call malloc, not even through the C
 * library: see format/heap.h. A second thread writes the saves for it: see base/own_descriptors.h.
 */
#ifndef HR_SERVICE_H
#define HR_SERVICE_H

#include "runtime/process/output.h"

#include <pthread.h>

/* Starts a thread that is not measured and gets no signal. Returns 0 or an errno. */
HR_EXPORT int hr_start_own_thread(pthread_t *thread, void *(*routine)(void *), void *argument);

void hr_service_start(void);
bool hr_service_runs(void);

/* Does not wait for it. */
HR_EXPORT void hr_service_stop(void);

/* Stops it and waits until the kernel has forgotten it. Returns whether it ran. */
bool hr_service_join(void);

/* Saves a snapshot now, and none after it until hr_service_resume. Our thread does the work,
 * because the caller may have been interrupted with a lock held; without that
 * thread it fails. Safe in a signal handler. */
bool hr_service_save(const struct hr_ending *ending, int patience_ms);

/* For a thread that holds no lock and is in no signal handler. `kept` is as for hr_output_save. */
bool hr_save_in_this_thread(const struct hr_ending *ending, struct hr_profile *kept);

/* The process goes on after all. */
void hr_service_resume(void);

#endif
