/* The result of `headroom tune`. */
#ifndef HR_POSTPROC_VIEWS_TUNE_H
#define HR_POSTPROC_VIEWS_TUNE_H

#include "postproc/analysis/tuning/tuning.h"
#include "postproc/document/document.h"

/* On a terminal the verdict comes last, where it stays in sight. */
void hr_view_tuning(const struct hr_tuning *tuning, bool for_terminal,
                    struct hr_document *document);

#endif
