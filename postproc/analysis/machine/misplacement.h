/* Judges a placement. Private to placement.c. */
#ifndef HR_POSTPROC_ANALYSIS_MACHINE_MISPLACEMENT_H
#define HR_POSTPROC_ANALYSIS_MACHINE_MISPLACEMENT_H

#include "postproc/analysis/machine/placement.h"

/* Fills in the problems, and the counts of used and free cores. */
void hr_judge_placement(const struct hr_run_model *run, struct hr_placement *placement);

#endif
