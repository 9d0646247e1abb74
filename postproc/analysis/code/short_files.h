/* Names for source files that tell apart those which share a file name. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_SHORT_FILES_H
#define HR_POSTPROC_ANALYSIS_CODE_SHORT_FILES_H

#include "postproc/analysis/run/run.h"

/* The shortest end of the path that no other source file of the run has: "cg.c" or "mesh/util.c".
 * It points into `path`. */
const char *hr_short_file(const struct hr_run_model *run, const char *path);

#endif
