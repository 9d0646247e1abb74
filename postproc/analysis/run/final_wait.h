/* A rank that reaches MPI_Finalize early waits there for the last, outside its own window. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_FINAL_WAIT_H
#define HR_POSTPROC_ANALYSIS_RUN_FINAL_WAIT_H

#include "postproc/analysis/run/run.h"

/* Adds that wait to the end of each rank's rows in /mpi_sites, so that they sum to its threads'
 * time in MPI. Does nothing if no rank waited. The ranks must have their `span_s`. */
void hr_add_final_waits(struct hr_run_model *run);

#endif
