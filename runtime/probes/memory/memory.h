/* Resident memory as the run goes on, in a bounded number of bins, and the limit on it. */
#ifndef HR_PROBES_MEMORY_H
#define HR_PROBES_MEMORY_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_memory_probe;

#endif
