/* What follows for a report when the user's code is Python, or is generated while it runs. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_SCRIPTS_H
#define HR_POSTPROC_ANALYSIS_CODE_SCRIPTS_H

#include "postproc/analysis/code/catalogue.h"

/* If a run has such code and no compiled user code, what to say in place of advice on compiler
 * flags. Else NULL. */
const char *hr_why_nothing_to_rebuild(const struct hr_run_model *run);

/* An installed package counts as a library, but may be the very program. This is the name of one,
 * other than NumPy and its like, that has a large `share` of the CPU time, or NULL. The caller
 * frees it. */
char *hr_busy_package(const struct hr_run_model *run, double *share);

/* Whether a file is the script that the command line gave to Python. */
bool hr_is_main_script(const struct hr_profile *profile, const struct hr_library *library);

#endif
