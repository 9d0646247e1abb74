/* Samples each thread by a timer on its own CPU time, so a sleeping thread is never interrupted.
 * The signal handler only fills a ring buffer; our own thread empties those into tables. */
#ifndef HR_SAMPLER_H
#define HR_SAMPLER_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_sampler_probe;

#endif
