/* Exact calls of each function, in programs built with -finstrument-functions. */
#ifndef HR_CALL_COUNTS_H
#define HR_CALL_COUNTS_H

#include "runtime/profile/profile.h"

/* The calling thread makes a longjmp to that stack pointer. Safe in a signal handler. */
void hr_call_counts_jump(uintptr_t target);

/* Fills /calls. */
void hr_call_counts_collect(struct hr_profile *profile, int rank);

#endif
