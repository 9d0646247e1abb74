/* What can change a run's speed without a change to its program: the variables of allocators,
 * OpenMP and MPI, preloaded libraries, and the processor. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_SETTINGS_H
#define HR_POSTPROC_ANALYSIS_SETS_SETTINGS_H

#include "postproc/analysis/sets/digest.h"

/* Interned names to interned values. The caller frees the table. */
GHashTable *hr_recorded_settings(const struct hr_run_model *run);

/* The interned names of the settings that are not the same in all these repeats, sorted. The caller
 * frees the array alone. */
GPtrArray *hr_differing_settings(GPtrArray *const *sets, size_t count);

/* The value that some repeats share, or "(unset)", "(not recorded)" or "(varies)". Interned; NULL
 * without repeats. */
const char *hr_setting_in(const GPtrArray *repeats, const char *name);

/* Whether a setting is about memory allocation, preloads or the processor, and so has no reason to
 * change with the number of threads. */
bool hr_is_apart_from_layout(const char *name);

#endif
