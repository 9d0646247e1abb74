/* Several threads of a rank may be in MPI at once, so their sum can exceed the run. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_MPI_WEIGHT_H
#define HR_POSTPROC_ANALYSIS_RUN_MPI_WEIGHT_H

#include "postproc/analysis/run/run.h"

/* What a second in one of a rank's MPI calls is of that rank's run. With it, all its calls sum to
 * the time in which any of its threads was in MPI. It is 1 if only one thread calls MPI. */
double hr_mpi_weight(const struct hr_run_model *run, int32_t rank);

#endif
