/* Writes a document for people at a terminal. */
#ifndef HR_POSTPROC_RENDER_TEXT_TEXT_H
#define HR_POSTPROC_RENDER_TEXT_TEXT_H

#include "postproc/document/document.h"

#include <stdio.h>

void hr_render_text(const struct hr_document *document, FILE *out);

#endif
