/* The result of `headroom tune`. */
#ifndef HR_POSTPROC_VIEWS_TUNE_H
#define HR_POSTPROC_VIEWS_TUNE_H

#include "postproc/analysis/tuning/tuning.h"
#include "postproc/document/document.h"

void hr_view_tuning(const struct hr_tuning *tuning, struct hr_document *document);

#endif
