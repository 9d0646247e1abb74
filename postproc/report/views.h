/* The views of `headroom report`. Each adds its sections to a document, even where the profile has
 * nothing for them, so that JSON always has the same keys. Section keys are unique over all views.
 */
#ifndef HR_REPORT_VIEWS_H
#define HR_REPORT_VIEWS_H

#include "postproc/model/run.h"
#include "postproc/view/document.h"

void hr_view_efficiency(const struct hr_run_model *run, struct hr_document *document);
void hr_view_functions(const struct hr_run_model *run, struct hr_document *document);
void hr_view_lines(const struct hr_run_model *run, struct hr_document *document);
void hr_view_placement(const struct hr_run_model *run, struct hr_document *document);
void hr_view_build(const struct hr_run_model *run, struct hr_document *document);
void hr_view_experiment(const struct hr_run_model *run, struct hr_document *document);
void hr_view_loops(const struct hr_run_model *run, struct hr_document *document);
void hr_view_counts(const struct hr_run_model *run, struct hr_document *document);

#endif
