/* The waiting model of docs/waits.md: splits MPI time into transfer and waiting. */
#ifndef HR_ANALYSIS_WAITING_H
#define HR_ANALYSIS_WAITING_H

#include "postproc/analysis/run/run.h"

/* Derives `transfer_s`, `waited_s`, `late_s` and `late_calls` in the run's tables from /mpi_times
 * and /arrivals. A profile that predates those tables has these columns filled, and stays as it is.
 * The network is that of our own HEADROOM_NETWORK, or else the run's. */
void hr_derive_waits(struct hr_run_model *run);

/* Whether the run has one rank, and that shows no sign of talking to another world. */
bool hr_rank_is_alone(const struct hr_run_model *run);

#endif
