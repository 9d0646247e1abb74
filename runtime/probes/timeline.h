/* A timeline of fixed size. Our own thread notes every thread's totals now and then, and drops
 * every other point when they are too many, so the hot path does nothing for it. */
#ifndef HR_TIMELINE_H
#define HR_TIMELINE_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_timeline_probe;

#endif
