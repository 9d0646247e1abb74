/* Times the work that Headroom does in the program's threads, and keeps its samples out of the
 * program's functions. Safe in a signal handler. */
#ifndef HR_OWN_TIME_H
#define HR_OWN_TIME_H

#include "runtime/threads/slots.h"

/* Our brief work takes less. So a longer time means that the thread lost its core meanwhile. */
enum { HR_LONGEST_BRIEF_WORK_NS = 200000 };

/* Work that is too frequent for a system call goes by the wall clock. */
int64_t hr_begin_brief_work(void);
void hr_end_brief_work(int64_t begun);

/* The thread's CPU time, or -1 outside the window. */
int64_t hr_measured_cpu_ns(void);

/* Other work goes by the thread's CPU time. */
int64_t hr_begin_long_work(void);
void hr_end_long_work(int64_t begun);

/* Our own thread tells of the CPU time that it has used since it last did. */
void hr_add_service_time(int64_t cpu_ns);
int64_t hr_service_time_ns(void);

/* How many threads of ours serve the probes. */
void hr_set_service_threads(int count);
int hr_service_threads(void);

#endif
