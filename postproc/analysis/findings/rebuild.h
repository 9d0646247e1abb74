/* Advice to build code again, for those who built it and for those who only installed it. Private
 * to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_REBUILD_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_REBUILD_H

#include "postproc/analysis/code/build.h"
#include "postproc/analysis/findings/finder.h"

/* The source file's name, or else the module's. */
const char *hr_name_of_source(const struct hr_source_build *source);

/* Advises the flags for those of the `wanted` abilities that the build lacks. Returns false if it
 * lacks none. */
bool hr_advise_flags(const struct hr_source_build *source, unsigned wanted,
                     struct hr_finding *finding);

/* If the code came in a package, says so and ranks the finding below all that its user can act on
 * more easily. Returns whether it did. */
bool hr_demote_if_packaged(const struct hr_run_model *run, const struct hr_source_build *source,
                           struct hr_finding *finding);

/* The first step towards a faster build of packaged code. */
void hr_advise_on_package(const struct hr_run_model *run, const struct hr_source_build *source,
                          struct hr_finding *finding);

/* Adds to the findings so far whose advice is to change source that came in a package. */
void hr_tell_of_packaged_source(struct hr_finder *finder);

#endif
