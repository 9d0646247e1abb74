/* Where the points of a scaling study fall short of perfect scaling. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_LOSSES_H
#define HR_POSTPROC_ANALYSIS_SETS_LOSSES_H

#include "postproc/analysis/sets/paths.h"
#include "postproc/analysis/sets/study.h"

/* A part's time on the thread or rank that decides the length of the run. */
double hr_time_at(const struct hr_point *point, const struct hr_program_part *part);
/* Its time beyond what it would take if it scaled perfectly from the first point. */
double hr_lost_at(const struct hr_study *study, const struct hr_point *point,
                  const struct hr_program_part *part);
/* The caller frees the array alone. */
GPtrArray *hr_parts_that_can_lose(const struct hr_study *study, enum hr_part_kind kind);
/* The part of this kind that loses most at the last point, or NULL if none loses any. */
const struct hr_program_part *hr_worst_part(const struct hr_study *study, enum hr_part_kind kind,
                                            double *lost_s);

/* The call paths as struct hr_shared_path, from perfect scaling to the last point, with those
 * marked that explain the loss. Empty unless the first and the last point have paths. */
GArray *hr_paths_that_lose(const struct hr_study *study);

/* The factors of the efficiency tree that need two points. docs/scaling.md defines them. */
enum hr_factor {
    HR_FACTOR_GLOBAL,
    HR_FACTOR_COMPUTATION,
    HR_FACTOR_INSTRUCTIONS,
    HR_FACTOR_IPC,
    HR_FACTOR_FREQUENCY,
    HR_FACTOR_COUNT
};
double hr_factor_at(const struct hr_study *study, const struct hr_point *point,
                    enum hr_factor factor);

#endif
