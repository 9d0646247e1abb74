/* The views of `headroom report`. Each adds its sections to a document, even where the profile has
 * nothing for them, so that JSON always has the same keys. Section keys are unique over all views.
 */
#ifndef HR_REPORT_VIEWS_H
#define HR_REPORT_VIEWS_H

#include "postproc/model/run.h"
#include "postproc/view/document.h"

void hr_view_efficiency(const struct hr_run_model *run, struct hr_document *document);

#endif
