/* Tables that set runs next to each other. `runs` is their names, ending with NULL. Parallel to it,
 * `tables` has the same table of each run, or NULL where that is missing. */
#ifndef HR_POSTPROC_VIEWS_SIDE_BY_SIDE_H
#define HR_POSTPROC_VIEWS_SIDE_BY_SIDE_H

#include "postproc/document/document.h"

/* A field with the key "`key`.`run`", and the run after its label. */
struct hr_field hr_field_of_run(struct hr_document *document, struct hr_field field,
                                const char *run);

/* As HR_ADD_COLUMN, once for each run. `value` may also use `run`, its index. */
#define HR_ADD_RUN_COLUMNS(table, runs, key, value, label, kind, help, flags)                      \
    for (size_t run = 0; (runs)[run]; run++)                                                       \
    HR_ADD_FIELD(table,                                                                            \
                 hr_field_of_run((table)->document,                                                \
                                 (struct hr_field){key, label, kind, help, flags}, (runs)[run]),   \
                 value)

/* The first that is not NULL, if any. */
const struct hr_section *hr_any_table(struct hr_section *const *tables, const char *const *runs);

/* One table with the rows of all, and `run_field` as its second column. NULL if all are missing. */
struct hr_section *hr_stack_tables(struct hr_document *document, struct hr_section *const *tables,
                                   const char *const *runs, struct hr_field run_field);

/* For tables that have the same rows: their first `shared` columns once, and the others for each
 * run. NULL if all are missing. */
struct hr_section *hr_join_tables(struct hr_document *document, struct hr_section *const *tables,
                                  const char *const *runs, size_t shared);

/* A cell of a table that may be missing. */
union hr_cell hr_cell_or_null(const struct hr_section *table, const struct hr_field *field,
                              size_t row, size_t column);

#endif
