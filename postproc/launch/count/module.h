/* Turns the events of one executable or library into rows of a count profile. */
#ifndef HR_POSTPROC_LAUNCH_COUNT_MODULE_H
#define HR_POSTPROC_LAUNCH_COUNT_MODULE_H

#include "postproc/launch/count/callgrind.h"
#include "runtime/format/profile.h"

struct hr_counted_module;

/* Adds its row to /modules. NULL, with a note in the profile, if its file cannot be read. */
struct hr_counted_module *hr_counted_module_new(struct hr_profile *profile, const char *path,
                                                bool is_program, const char *user_code);
void hr_counted_module_free(struct hr_counted_module *module);

/* Adds the next rank's /calls. User code that is the program, has debug information or `ran_much`
 * also gets a row, once, for each function that was not called. */
void hr_counted_module_add_rank(struct hr_counted_module *module, int32_t rank,
                                const struct hr_events *events, bool ran_much);

uint64_t hr_counted_module_id(const struct hr_counted_module *module);

/* After the last rank, and for modules in the order of their ids: adds its /executions, /jumps and
 * /line_counts, and /locations that ask for the code of its loops. */
void hr_counted_module_finish(struct hr_counted_module *module);

/* After the last module: leaves /line_counts sorted, with each line once. */
void hr_sum_line_counts(struct hr_profile *profile);

#endif
