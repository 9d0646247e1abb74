/* A copy of a run whose times can be changed, to ask what its analyses would then say. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_VARIANT_H
#define HR_POSTPROC_ANALYSIS_RUN_VARIANT_H

#include "postproc/analysis/run/run.h"

/* It shares the tables of `run`, which must outlive it, but for /ranks, /threads, /regions,
 * /phases and /mpi_sites. Needs HR_READ_REGIONS. */
struct hr_run_model *hr_new_variant(const struct hr_run_model *run);
void hr_free_variant(struct hr_run_model *variant);

/* Call this once the elapsed time and each thread's `state_s`, `transfer_s`, `mpi_io_s` and CPU
 * times are set. It brings those tables and the metrics into line with them. */
void hr_settle_variant(struct hr_run_model *variant, const struct hr_run_model *run);

#endif
