/* Which process this is, and since when. All of it is safe in a signal handler. */
#ifndef HR_THIS_PROCESS_H
#define HR_THIS_PROCESS_H

#include "runtime/base/base.h"

/* At load, and in a forked child that may yet be measured. */
void hr_note_process_start(void);

/* False before that, and in any other child, such as one of vfork. */
HR_EXPORT bool hr_is_own_process(void);

/* Seconds since 1970 at which the process started, and since then. */
double hr_process_start_unix_s(void);
HR_EXPORT double hr_process_age_s(void);

#endif
