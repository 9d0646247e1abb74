/* Tables that set runs next to each other. `runs` is their names, ending with NULL. */
#ifndef HR_POSTPROC_VIEWS_SIDE_BY_SIDE_H
#define HR_POSTPROC_VIEWS_SIDE_BY_SIDE_H

#include "postproc/analysis/sets/digest.h"
#include "postproc/document/document.h"

/* For each set of repeats, a document with a view of `headroom report` for its typical run, which
 * is read again. A document is empty if there is no such run. The caller frees the array. */
GPtrArray *hr_typical_views(GPtrArray *const *sets, size_t count,
                            void (*view)(const struct hr_run_model *, struct hr_document *));

/* The value in the first row of a section; NaN if there is none. */
double hr_number_in(const struct hr_document *view, const char *section, const char *key);

/* Adds a copy of `field` for each run, with the key "`key`.`run`" and the run after its label. */
void hr_add_run_fields(struct hr_section *table, const struct hr_field *field,
                       const char *const *runs);

void hr_copy_cell(struct hr_section *to, const struct hr_section *from, size_t row, size_t column);

/* Copies the rows of the table with this key from every view into one table, with `run_field` as
 * its second column. NULL if no view has it. */
struct hr_section *hr_stack_tables(struct hr_document *document, const char *key,
                                   const GPtrArray *views, const struct hr_field *run_field,
                                   const char *const *runs);

/* For a table that has the same rows in every view: copies its first `shared` columns once, and the
 * others for each run. NULL if no view has it. */
struct hr_section *hr_join_tables(struct hr_document *document, const char *key,
                                  const GPtrArray *views, size_t shared, const char *const *runs);

/* The first section with this key in any view, or NULL. */
const struct hr_section *hr_any_section(const GPtrArray *views, const char *key);

#endif
