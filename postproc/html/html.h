/* A document as one web page that needs no other file. The caller checks the stream for errors. */
#ifndef HR_HTML_HTML_H
#define HR_HTML_HTML_H

#include "postproc/view/document.h"

#include <stdio.h>

void hr_render_html(const struct hr_document *document, FILE *out);

#endif
