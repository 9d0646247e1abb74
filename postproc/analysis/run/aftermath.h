/* When a rank dies, the others wait for it in MPI until the launcher ends them. That wait is no
 * loss of the program's, so the run is judged without it. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_AFTERMATH_H
#define HR_POSTPROC_ANALYSIS_RUN_AFTERMATH_H

#include "postproc/analysis/run/run.h"

/* Sets each rank's `aftermath_s`, and takes it out of the states, call sites and phases. Windows,
 * CPU times, counts and how long a thread had been in its last state stay as they were measured. */
void hr_drop_aftermath(struct hr_run_model *run);

/* The part of one of the rank's sites that is a call which never returned, after that. */
double hr_unfinished_call_s(const struct hr_run_rank *rank, const struct hr_mpi_site *site);

#endif
