/* Samples of the time that threads are blocked in the program's code or at its locks. No timer can
 * take them, since a signal would end the wait. So our own thread looks, at random moments. */
#ifndef HR_BLOCKED_H
#define HR_BLOCKED_H

#include "runtime/threads/probe.h"

/* It comes after the probe of usage, and before that of paths. */
extern struct hr_probe hr_blocked_probe;

#endif
