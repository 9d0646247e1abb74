/* The JSON that a page holds and page/data.js reads. Unlike --format typed it is bounded in size,
 * and may change with any release. */
#ifndef HR_POSTPROC_RENDER_HTML_DATA_H
#define HR_POSTPROC_RENDER_HTML_DATA_H

#include "postproc/document/document.h"

#include <stdio.h>

void hr_html_data(const struct hr_document *document, FILE *out);

#endif
