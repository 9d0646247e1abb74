/* Holds the threads that we know against the kernel's list and its CPU time for the process. Others
 * come from clone, from inside the C library, or from a library that has its own copy of that. */
#ifndef HR_UNSEEN_THREADS_H
#define HR_UNSEEN_THREADS_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_unseen_threads_probe;

#endif
