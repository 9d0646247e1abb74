/* Judges a placement. Private to placement.c. */
#ifndef HR_POSTPROC_ANALYSIS_MACHINE_MISPLACEMENT_H
#define HR_POSTPROC_ANALYSIS_MACHINE_MISPLACEMENT_H

#include "postproc/analysis/machine/placement.h"
#include "postproc/analysis/run/free_cores.h"

/* Fills in the problems, and the counts of used and free cores. */
void hr_judge_placement(const struct hr_run_model *run, struct hr_placement *placement);

/* How much faster the run would be without one of them, or NaN. Needs HR_READ_FREE_CORES. */
struct hr_load_cost hr_cost_of_problem(const struct hr_run_model *run,
                                       const struct hr_misplacement *problem);

#endif
