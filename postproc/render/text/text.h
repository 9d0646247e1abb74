/* Writes a document for people at a terminal. */
#ifndef HR_POSTPROC_RENDER_TEXT_TEXT_H
#define HR_POSTPROC_RENDER_TEXT_TEXT_H

#include "postproc/document/document.h"

#include <stdio.h>

struct hr_text_style {
    size_t width;
    bool colour;
    bool all; /* Every row and column, and names in full. */
};

/* Follows the terminal behind `out`, if any, and COLUMNS, NO_COLOR and CLICOLOR_FORCE. */
struct hr_text_style hr_text_style_for(FILE *out);

void hr_render_text(const struct hr_document *document, const struct hr_text_style *style,
                    FILE *out);

#endif
