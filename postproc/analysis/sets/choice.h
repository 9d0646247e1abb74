/* Which point of a scaling study to recommend. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_CHOICE_H
#define HR_POSTPROC_ANALYSIS_SETS_CHOICE_H

#include "postproc/analysis/sets/study.h"

bool hr_keeps_target(const struct hr_study *study, double efficiency);

/* The point with the highest speedup among those that keep the target. One at which some run failed
 * is chosen only if there is no other, or if `despite_failures`. */
const struct hr_point *hr_choose_point(const struct hr_study *study, bool despite_failures);

/* The chance that noise alone sets a point this far from another with as many threads, allowing for
 * the number of such points. NaN without repeats. */
double hr_chance_of_gap(const struct hr_study *study, const struct hr_point *point,
                        const struct hr_point *other);

/* The other layouts of as many threads that never failed, and that the runs do not tell from this
 * one. The caller frees the array alone. */
GPtrArray *hr_equals_of(const struct hr_study *study, const struct hr_point *point);

#endif
