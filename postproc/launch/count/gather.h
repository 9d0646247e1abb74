/* Makes one count profile from the dumps of a run's tasks. */
#ifndef HR_POSTPROC_LAUNCH_COUNT_GATHER_H
#define HR_POSTPROC_LAUNCH_COUNT_GATHER_H

#include "runtime/format/profile.h"

/* Fills an empty profile, which the caller frees even on failure. */
bool hr_gather_counts(const char *run_folder, struct hr_profile *profile, struct hr_error *error);

#endif
