/* Figures over repeats, which are an array of struct hr_digest with profiles. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_REPEATS_H
#define HR_POSTPROC_ANALYSIS_SETS_REPEATS_H

#include "postproc/analysis/sets/digest.h"
#include "postproc/util/series.h"

struct hr_series hr_run_series(const GPtrArray *repeats, enum hr_run_figure figure);
double hr_run_mean(const GPtrArray *repeats, enum hr_run_figure figure);

/* Efficiencies are averaged as factors, so that each parent stays the product of its children. */
double hr_run_geometric_mean(const GPtrArray *repeats, enum hr_run_figure figure);

/* `part` may come from any run. */
struct hr_series hr_part_series(const GPtrArray *repeats, const struct hr_program_part *part,
                                enum hr_part_figure figure);
double hr_part_mean(const GPtrArray *repeats, const struct hr_program_part *part,
                    enum hr_part_figure figure);

/* What a sample of it weighs, as hr_noise_weight_s has it. NaN for a part without samples. */
double hr_part_sample_s(const GPtrArray *repeats, const struct hr_program_part *part);

/* The first part with the key of `part`, or NULL if no repeat has it. */
const struct hr_program_part *hr_find_part(const GPtrArray *repeats,
                                           const struct hr_program_part *part);

/* One part for each key in any of the sets, by name. The caller frees the array alone. */
GPtrArray *hr_list_parts(GPtrArray *const *sets, size_t count, enum hr_part_kind kind);

/* The repeat with the median elapsed time, which stands for them all where a mean has no sense. */
const struct hr_digest *hr_typical_run(const GPtrArray *repeats);

/* Reads that run again, for what a digest lacks. NULL if there is none. The caller frees it. */
struct hr_run_model *hr_load_typical_run(const GPtrArray *repeats);

/* Whether the repeats differ in the interned string at this offset of struct hr_digest. */
bool hr_repeats_differ(const GPtrArray *repeats, size_t member_offset);

#endif
