/* Writes the counts view as an LCOV tracefile, for genhtml and the like. */
#ifndef HR_POSTPROC_RENDER_EXPORTS_LCOV_H
#define HR_POSTPROC_RENDER_EXPORTS_LCOV_H

#include "postproc/document/document.h"
#include "runtime/format/error.h"

#include <stdio.h>

/* Whether the document has counts for source lines, which hr_render_lcov needs. */
bool hr_can_render_lcov(const struct hr_document *document, struct hr_error *error);

void hr_render_lcov(const struct hr_document *document, FILE *out);

#endif
