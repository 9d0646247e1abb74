/* What the wrapped entry points tell the OMPT callbacks about the call that they are in. */
#ifndef HR_OMP_OMPT_H
#define HR_OMP_OMPT_H

#include "runtime/api.h"

/* The body of the region that is being started through a GOMP_ name, or 0. The runtime would report
 * our wrapper as its caller. */
extern HR_THREAD_LOCAL uintptr_t hr_ompt_region_body;

/* libomp reports a failed omp_test_lock as a wait that never ends. */
extern HR_THREAD_LOCAL bool hr_ompt_testing_lock;

/* Whether the callbacks are in use. */
extern bool hr_ompt_active;

#endif
