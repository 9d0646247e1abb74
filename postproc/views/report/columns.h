/* Groups of columns that several views share. */
#ifndef HR_POSTPROC_VIEWS_REPORT_COLUMNS_H
#define HR_POSTPROC_VIEWS_REPORT_COLUMNS_H

#include "postproc/analysis/run/place.h"
#include "postproc/analysis/run/run.h"
#include "postproc/document/document.h"

/* A column of text for people, named `key`, then `caller`, `file`, `line` and `module`. */
void hr_add_place_fields(struct hr_section *table, const char *key, const char *label,
                         const char *help);
void hr_put_place(struct hr_section *table, const struct hr_run_model *run, uint64_t module,
                  uint64_t offset);

/* A `<state>_s` column for each state. Text leaves out those that no thread of the run was in. */
void hr_add_state_fields(struct hr_section *table, const struct hr_run_model *run);
void hr_put_states(struct hr_section *table, const struct hr_run_model *run,
                   const double state_s[HR_STATE_COUNT], double factor);

/* The efficiency tree and the speedups, with their keys after `prefix` unless that is NULL. Text
 * leaves out the branches that cannot apply to the run. */
void hr_add_efficiency_fields(struct hr_section *section, const struct hr_run_model *run,
                              const char *prefix);
void hr_add_speedup_fields(struct hr_section *section, const struct hr_run_model *run,
                           const char *prefix);
void hr_put_numbers(struct hr_section *section, const double *numbers, size_t count);

/* The time of all counted threads, of which the views' shares are parts. */
double hr_thread_time_s(const struct hr_run_model *run);
/* The same with one thread for each rank. */
double hr_rank_time_s(const struct hr_run_model *run);

#endif
