/* How the loops' number and coverage are spread over levels, coverage, paths and iterations. */
#ifndef HR_POSTPROC_VIEWS_REPORT_LOOP_PROFILES_H
#define HR_POSTPROC_VIEWS_REPORT_LOOP_PROFILES_H

#include "postproc/analysis/loops/loops.h"
#include "postproc/document/document.h"

/* Adds the table `loop_profiles`. Every run has the same rows, so runs can stand side by side. */
void hr_add_loop_profiles(const struct hr_loops *loops, struct hr_document *document);

#endif
