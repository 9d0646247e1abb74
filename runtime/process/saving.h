/* The saves that our own thread makes while the program runs, by format/save_schedule.h. */
#ifndef HR_SAVING_H
#define HR_SAVING_H

#include "runtime/base/base.h"

/* For our own thread, at least once a second. Takes a snapshot, writes it or shows that the job
 * runs, as each is due. Returns the most nanoseconds that may pass until the next call. */
int64_t hr_save_if_due(bool is_urgent);

#endif
