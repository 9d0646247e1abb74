/* The way to the tables of store/streamed.h, and to /phases. In `run->profile` those have only
 * their `count`. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_ROWS_H
#define HR_POSTPROC_ANALYSIS_RUN_ROWS_H

#include "postproc/analysis/run/run.h"

#define HR_ROW_TYPE(table) __typeof__(*((struct hr_profile *)NULL)->table.rows)

/* As HR_EACH, but `row` is void after its turn of the loop: keep a copy, not the pointer. */
#define HR_SCAN(row, run, table)                                                                   \
    HR_PACKED_SCAN(HR_ROW_TYPE(table), row, (run)->streamed[HR_TABLE_##table])

/* A copy of the rows of one of `run->ranks`, which the caller frees; NULL if it has none. */
#define HR_ROWS_OF(run, table, rank, count)                                                        \
    ((HR_ROW_TYPE(table) *)hr_packed_rows((run)->streamed[HR_TABLE_##table],                       \
                                          (size_t)((rank) - (run)->ranks), count))

/* Has `edit` change each row. `context` is passed on to it. */
void hr_edit_rows(struct hr_run_model *run, enum hr_table_id table,
                  void (*edit)(const struct hr_run_model *run, void *row, const void *context),
                  const void *context);

/* The same for /threads.  */
void hr_edit_threads(struct hr_run_model *run,
                     void (*edit)(const struct hr_run_thread *thread, struct hr_thread *row,
                                  const void *context),
                     const void *context);

/* Takes over `rows`. Other variants of the run keep the old ones. */
void hr_replace_rows(struct hr_run_model *run, enum hr_table_id table, hr_packed *rows);

#endif
