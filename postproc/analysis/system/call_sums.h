/* Stays, summed by system call, file and the place in user code that they come from. */
#ifndef HR_POSTPROC_ANALYSIS_SYSTEM_CALL_SUMS_H
#define HR_POSTPROC_ANALYSIS_SYSTEM_CALL_SUMS_H

#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/place.h"
#include "postproc/analysis/system/stays.h"

struct hr_stay_sum {
    struct hr_group_key key;
    struct hr_stay longest;     /* It has what they share, and the chief call path. */
    struct hr_path_place place; /* Of that. */
    double time_s, longest_s;
    int64_t samples;
    struct hr_rank_peak peak;
};

/* Groups of struct hr_stay_sum. Stays must be added in their order. */
struct hr_groups *hr_new_stay_sums(void);
void hr_add_stay(const struct hr_run_model *run, struct hr_groups *sums, const struct hr_stay *stay,
                 double seconds);
/* NULL if there is none. */
const struct hr_stay_sum *hr_largest_stay_sum(const struct hr_groups *sums);

/* The run owns these. Each has the counted threads' sums first, by falling time. */
const struct hr_groups *hr_blocked_sums_of(const struct hr_run_model *run);
const struct hr_groups *hr_system_call_sums_of(const struct hr_run_model *run);

/* "fsync", "page fault" or "system call 425", which is interned; or NULL if it is unknown. */
const char *hr_call_name(const struct hr_stay *stay);

/* All NULL if the path has no user code. */
struct hr_source_place hr_source_place_at(const struct hr_run_model *run,
                                          const struct hr_path_place *place);

/* As in "fsync on log.txt, from save (io.c:42)". The caller frees it. */
char *hr_stay_sum_text(const struct hr_run_model *run, const struct hr_stay_sum *sum);

#endif
