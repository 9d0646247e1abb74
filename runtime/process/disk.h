/* Keeps a disk that is slow, or does not answer, from holding up the program. Under
 * HEADROOM_DISK_WAIT, only our own thread touches the profile's folder. A thread of the program
 * hands it the work and waits, for a time that is bounded over the whole run. All of this is safe
 * in a signal handler. */
#ifndef HR_DISK_H
#define HR_DISK_H

#include "runtime/process/output.h"

/* Ranks then never write together, since a call of MPI-IO cannot be given up. */
HR_EXPORT bool hr_disk_is_limited(void);

/* What is left of the time. */
double hr_disk_patience_s(void);

/* Calls `work`, and is false if the time runs out first. It may then still be called later, so its
 * data must be static. Without a limit it is a plain call. */
HR_EXPORT bool hr_use_disk(void (*work)(void));

/* hr_service_save, within what is left of the time. */
bool hr_disk_save(const struct hr_ending *ending);

/* For our thread: does the work that waits for it. */
void hr_disk_serve(void);

#endif
