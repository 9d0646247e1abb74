/* Exact calls of each function, in programs built with -finstrument-functions. */
#ifndef HR_CALL_COUNTS_H
#define HR_CALL_COUNTS_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_call_counts_probe;

void hr_count_call(struct hr_record *self, uintptr_t function);

#endif
