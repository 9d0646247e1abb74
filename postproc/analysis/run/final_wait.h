/* Why a rank's window is shorter than the run: it reached MPI_Finalize early and waited there for
 * the last, or MPI_Pcontrol paused it for longer than the others. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_FINAL_WAIT_H
#define HR_POSTPROC_ANALYSIS_RUN_FINAL_WAIT_H

#include "postproc/analysis/run/run.h"

/* The most that a rank's window lacks because of a longer pause; 0 if the pauses are even. */
double hr_uneven_pause_s(const struct hr_run_model *run);

/* Adds both times to the end of each rank's rows in /mpi_sites, so that they sum to its threads'
 * time in MPI. Does nothing if no rank waited. The ranks must have their `span_s`. */
void hr_add_final_waits(struct hr_run_model *run);

#endif
