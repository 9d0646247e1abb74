/* Advice that is particular to Python. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_PYTHON_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_PYTHON_H

#include "postproc/analysis/findings/finder.h"

/* Completes a finding on locks, and returns true, if much of the waiting is for the GIL. `run`
 * is as measured: the model of free cores cannot tell those waits from waits for a slowed thread.
 */
bool hr_advise_on_gil(const struct hr_run_model *run, struct hr_finding *finding);

/* Completes a finding on serial code, and returns true, if the code at `routine` is Python. */
bool hr_advise_on_serial_python(const struct hr_routine *routine, struct hr_finding *finding);

#endif
