/* Groups of columns that several views share. */
#ifndef HR_POSTPROC_VIEWS_REPORT_COLUMNS_H
#define HR_POSTPROC_VIEWS_REPORT_COLUMNS_H

#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/place.h"
#include "postproc/analysis/run/run.h"
#include "postproc/document/document.h"

/* A column of text for people, named `key`, then `caller`, `file`, `line` and `module`. Each of
 * `rows` starts with a struct hr_group_key, or is NULL for no place. */
void hr_add_place_columns(struct hr_section *table, const struct hr_run_model *run,
                          void *const *rows, const char *key, const char *label, const char *help);

/* A `<state>_s` column, from each row's times by state. Text leaves out a state that no thread of
 * the run was in. */
void hr_add_state_column(struct hr_section *table, const struct hr_run_model *run,
                         enum hr_state state, const double *const *state_s, unsigned flags);

/* Text leaves out the branches that cannot apply to the run. */
struct hr_field hr_efficiency_field(const struct hr_run_model *run, enum hr_efficiency_id id);
struct hr_field hr_speedup_field(const struct hr_run_model *run, enum hr_speedup_id id);

/* Joins two literals for a column's help. A run without MPI is not told of it. */
#define HR_OUTSIDE_MPI(run, before, after)                                                         \
    ((run)->uses_mpi ? before " outside MPI" after : before after)

/* Smaller shares and gains are not worth a line of the summary. */
#define HR_NOTICEABLE 0.005
enum { HR_TOP_ROWS = 3 };

/* For the summary: text shows a sorted table's first rows, while `share_key` is noticeable. */
void hr_show_top_rows(struct hr_section *table, const char *share_key);

/* For a table of functions or places: why it has no Python names, if it should have had. */
void hr_note_unnamed_python(struct hr_section *table, const struct hr_run_model *run);

/* The time of all counted threads, of which the views' shares are parts. */
double hr_thread_time_s(const struct hr_run_model *run);
/* The same with one thread for each rank. */
double hr_rank_time_s(const struct hr_run_model *run);

#endif
