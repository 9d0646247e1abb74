/* Columns that the tables of the loops view share. */
#ifndef HR_POSTPROC_VIEWS_REPORT_LOOP_COLUMNS_H
#define HR_POSTPROC_VIEWS_REPORT_LOOP_COLUMNS_H

#include "postproc/analysis/loops/loops.h"
#include "postproc/document/document.h"

enum { HR_LOOP_TEXT_ROWS = 12 };

/* In these, `loops` has one for each row. */

/* id, function, place and coverage. */
void hr_add_loop_identity(struct hr_section *table, const struct hr_run_model *run,
                          const struct hr_loop *loops);
/* The link to its function. */
void hr_add_loop_function(struct hr_section *table, const struct hr_run_model *run,
                          const struct hr_loop *loops);
/* Where its data lies, and its expected gain. */
void hr_add_loop_outlook(struct hr_section *table, const struct hr_loop *loops, unsigned flags);

/* The sections `loop_bounds` and `loop_data`. */
void hr_add_loop_data(const struct hr_run_model *run, struct hr_document *document);

#endif
