/* The program's own signal handlers, which may exit or finalise MPI at any moment. */
#ifndef HR_HANDLERS_H
#define HR_HANDLERS_H

#include "runtime/base/base.h"

/* Judged by whether a signal that has a handler is blocked, as it is while that runs. */
bool hr_may_be_in_handler(void);

/* Holds back, in this thread, the handlers of all signals but faults, until hr_end_own_work.
 * Signals without a handler still end the process. */
HR_EXPORT void hr_defer_handlers(void);

#endif
