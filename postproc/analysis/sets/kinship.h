/* Whether runs under different names are of one benchmark. Two builds of a program may have any
 * names, and so may the folders of their results. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_KINSHIP_H
#define HR_POSTPROC_ANALYSIS_SETS_KINSHIP_H

#include "postproc/analysis/sets/digest.h"

/* Whether they differ only in words for a build, in numbers, or by further words at the end: as
 * app-old and app-new do, app1 and app2, or app and app-tiled. */
bool hr_programs_are_akin(const char *a, const char *b);

/* Whether they differ only in words for a build, in dates, job numbers or commits. If one has
 * nothing else, both are taken to name builds, as main and my-branch do. */
bool hr_folders_are_akin(const char *a, const char *b);

/* Whether two arrays of digests each have samples in functions of their own, but in no same one. */
bool hr_share_no_function(const GPtrArray *a, const GPtrArray *b);

#endif
