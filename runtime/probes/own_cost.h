/* Estimates how much longer the run took for being measured. */
#ifndef HR_OWN_COST_H
#define HR_OWN_COST_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_own_cost_probe;

#endif
