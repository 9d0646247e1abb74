/* What call paths add to the tables of other views. */
#ifndef HR_POSTPROC_VIEWS_REPORT_PATH_FIGURES_H
#define HR_POSTPROC_VIEWS_REPORT_PATH_FIGURES_H

#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/paths/worth.h"
#include "postproc/document/document.h"

/* `worth_text` for people, and `worth`, `worth_low` and `worth_high`, from one for each row. */
void hr_add_worth_columns(struct hr_section *table, const struct hr_run_model *run,
                          const struct hr_worth *worths);

/* For the rows of hr_named_functions_of: their worth, and their times with callees. */
void hr_add_function_worth(struct hr_section *table, const struct hr_run_model *run);
void hr_add_inclusive_columns(struct hr_section *table, const struct hr_run_model *run);
/* For the summary, where a worth would be a riddle beside a function's own share of `useful_s`. It
 * adds nothing if callees make no difference. */
void hr_add_useful_share_with_callees(struct hr_section *table, const struct hr_run_model *run,
                                      double useful_s);

/* The callers of the MPI call sites that several paths reach: by time, or by waiting. */
void hr_add_mpi_callers(const struct hr_run_model *run, struct hr_document *document);
void hr_add_wait_callers(const struct hr_run_model *run, struct hr_document *document);

/* For the summary. */
void hr_add_hot_path(const struct hr_run_model *run, struct hr_document *document);

#endif
