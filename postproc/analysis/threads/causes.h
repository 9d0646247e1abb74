/* Threads' waits by what caused them. A wait at a barrier may be the fault of a lock or of a late
 * fork, and then counts as HR_LOCK or HR_OMP_OVERHEAD. These need HR_READ_REGIONS. */
#ifndef HR_POSTPROC_ANALYSIS_THREADS_CAUSES_H
#define HR_POSTPROC_ANALYSIS_THREADS_CAUSES_H

#include "postproc/analysis/run/run.h"

/* Summed over the threads of one of the run's ranks. */
double hr_caused_by_s(const struct hr_run_model *run, size_t rank, enum hr_state cause);

/* As a share of all threads' time. */
double hr_share_caused_by(const struct hr_run_model *run, enum hr_state cause);

#endif
