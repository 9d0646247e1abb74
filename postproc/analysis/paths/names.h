/* Functions' names as a reader needs them. util/names.h has a briefer form. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_NAMES_H
#define HR_POSTPROC_ANALYSIS_PATHS_NAMES_H

#include "postproc/analysis/code/catalogue.h"

/* Without C++ parameters. The caller frees it. */
char *hr_short_name(const struct hr_routine *routine);

/* What sets an OpenMP body apart in its function, as in "[OpenMP body 2]": the end of its name.
 * NULL for other functions. */
const char *hr_body_label(const struct hr_routine *routine);

#endif
