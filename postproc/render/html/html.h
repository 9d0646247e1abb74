/* A document as one web page that needs no other file. The caller checks the stream for errors. */
#ifndef HR_POSTPROC_RENDER_HTML_HTML_H
#define HR_POSTPROC_RENDER_HTML_HTML_H

#include "postproc/document/document.h"

#include <stdio.h>

void hr_render_html(const struct hr_document *document, FILE *out);

#endif
