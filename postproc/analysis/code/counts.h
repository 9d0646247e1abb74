/* Exact counts for the addresses of the profile that is being reported. They are its own, or those
 * of a count profile of the same build that was joined to it. Unknown is NaN. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_COUNTS_H
#define HR_POSTPROC_ANALYSIS_CODE_COUNTS_H

#include "runtime/format/profile.h"

struct hr_exact_counts;

/* Both profiles must outlive the result, and may be the same. Modules are matched by build. */
struct hr_exact_counts *hr_counts_new(const struct hr_profile *reported,
                                      const struct hr_profile *counted);
void hr_counts_free(struct hr_exact_counts *counts);

/* The module of the counted profile that is the same build, or NULL. */
const struct hr_module *hr_counts_module(const struct hr_exact_counts *counts, uint64_t module);

/* Whether the module's instructions were counted. If not, or if `counts` is NULL, the functions
 * below give NaN. */
bool hr_counts_cover(const struct hr_exact_counts *counts, uint64_t module);

/* How often the instruction at an address ran, and how often a jump went to `target`. */
double hr_counts_times(const struct hr_exact_counts *counts, uint64_t module, uint64_t offset);
double hr_counts_taken(const struct hr_exact_counts *counts, uint64_t module, uint64_t offset,
                       uint64_t target);

/* Totals over the stretches of /executions that start in a range, such as a function's. */
struct hr_work_done {
    double instructions, flops;
};
struct hr_work_done hr_counts_work(const struct hr_exact_counts *counts, uint64_t module,
                                   uint64_t offset, uint64_t size);

#endif
