/* The run as it would have been if no thread had waited for a core. A thread that is kept from its
 * core looks overworked, and makes all others wait, so on a busy node the measured states say
 * little about the program. docs/load.md explains the model. These need HR_READ_FREE_CORES. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_FREE_CORES_H
#define HR_POSTPROC_ANALYSIS_RUN_FREE_CORES_H

#include "postproc/analysis/run/run.h"

#define HR_READ_FREE_CORES (HR_READ_SAMPLES | HR_READ_REGIONS)

/* A variant that `run` owns, for any analysis; or `run` itself if the load made no difference.
 * Its samples and paths are those that were measured. */
const struct hr_run_model *hr_on_free_cores(const struct hr_run_model *run);

/* How much faster the run would be on free cores. All are 1 if it lost no time that way. */
struct hr_load_cost {
    double speedup;
    double low;  /* If the run was only slowed as much as its work was. */
    double high; /* If the load caused every wait that it can explain, as in the variant. */
};

struct hr_load_cost hr_load_cost_of(const struct hr_run_model *run);

#endif
