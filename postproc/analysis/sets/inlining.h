/* Makes runs comparable of which only some tell inlined functions apart. Otherwise a build with -g,
 * or a newer profile, would seem to have gained functions and to have made their callers faster. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_INLINING_H
#define HR_POSTPROC_ANALYSIS_SETS_INLINING_H

#include "postproc/analysis/sets/suite.h"

/* If some run of these sets cannot know of inlining, or `always`, it reads again those that do,
 * and counts their inlined code for the function that it was inlined into. */
bool hr_level_inlining(GPtrArray *const *sets, size_t count, bool always, struct hr_error *error);

/* Whether that changed some run. */
bool hr_has_merged_inlining(const GPtrArray *benchmarks);

#endif
