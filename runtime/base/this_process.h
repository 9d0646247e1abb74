/* Which process this is, and since when. All of it is safe in a signal handler. */
#ifndef HR_THIS_PROCESS_H
#define HR_THIS_PROCESS_H

#include "runtime/base/base.h"

#include <limits.h>

/* At load, and in a forked child that may yet be measured. */
void hr_note_process_start(void);

/* False before that, and in any other child, such as one of vfork. */
HR_EXPORT bool hr_is_own_process(void);

/* Whether all the program's threads, the first among them, have ended. `status` is then the first
 * one's, as wait gives it. */
bool hr_only_own_threads_are_left(int own_threads, int *status);

/* Seconds since 1970 at which the process started, and since then. */
double hr_process_start_unix_s(void);
HR_EXPORT double hr_process_age_s(void);

/* The first as an integer, which leaves a thread's floating-point flags alone. */
int64_t hr_process_start_unix_ns(void);

/* The path of the executable, also after `ld.so ./app`. Empty if it is unknown. */
void hr_find_program(char path[PATH_MAX]);

#endif
