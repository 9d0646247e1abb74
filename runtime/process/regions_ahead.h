/* Whether a process has to be measured from its start, because it may come to a parallel region. */
#ifndef HR_REGIONS_AHEAD_H
#define HR_REGIONS_AHEAD_H

#include <stdbool.h>

/* False if it links no OpenMP runtime, or has no code that could start a region in it. */
bool hr_may_reach_a_region(void);

#endif
