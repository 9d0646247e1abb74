/* {ranks}, {threads} and {cores} in a command. They may be multiplied and divided, by numbers and
 * by each other, as in {cores*1e3} or {4096/ranks}. Other braces stay as they are. */
#ifndef HR_POSTPROC_LAUNCH_SWEEP_PLACEHOLDERS_H
#define HR_POSTPROC_LAUNCH_SWEEP_PLACEHOLDERS_H

#include "postproc/launch/sweep/plan.h"

/* Refuses braces that calculate with a count in any other way, such as {cores+1}. */
bool hr_check_placeholders(const char *const *words, struct hr_error *error);

/* Appends copies of `words` to `command`, with the placeholders filled in. */
void hr_append_filled(GPtrArray *command, const char *const *words, struct hr_job_layout layout);

/* Whether some placeholder changes with the number of ranks. */
bool hr_mentions_ranks(const char *const *words);

/* Whether some placeholder is a size that grows in step with the cores of these layouts. A bare
 * count is not: it usually tells the program how many threads to start. */
bool hr_sizes_grow_with_cores(const char *const *words, const GArray *layouts);

#endif
