/* Finds the functions of the call tree that a user means by a name. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_LOOKUP_H
#define HR_POSTPROC_ANALYSIS_PATHS_LOOKUP_H

#include "postproc/analysis/paths/call_tree.h"

/* A flag for each callee, which the caller frees; or NULL if the name fits none, or is only a part
 * of several. It may lack parameters, scopes and Fortran's underscore, and be in any case. */
bool *hr_find_callees(const struct hr_run_model *run, const char *typed, struct hr_error *error);

#endif
