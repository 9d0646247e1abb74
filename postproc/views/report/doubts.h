/* Says beneath a table what its figures miss, so that no view shows them bare. */
#ifndef HR_POSTPROC_VIEWS_REPORT_DOUBTS_H
#define HR_POSTPROC_VIEWS_REPORT_DOUBTS_H

#include "postproc/analysis/run/run.h"
#include "postproc/document/document.h"

/* Once the views have added their tables. */
void hr_add_doubts(const struct hr_run_model *run, struct hr_document *document);

#endif
