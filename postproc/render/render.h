/* Writes a document in each format. The caller checks the stream for errors. */
#ifndef HR_RENDER_RENDER_H
#define HR_RENDER_RENDER_H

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

/* One object with a key for each section, and then `not_measured`, `estimates` and `notes`. */
void hr_render_json(const struct hr_document *document, FILE *out);

/* One table: the document's `csv_table`, or else its first section. If that is a record, all the
 * records are written, as rows of section, key and value. */
void hr_render_csv(const struct hr_document *document, FILE *out);

/* Pieces of JSON, for renderers that embed it. */
void hr_json_string(const char *text, FILE *out);
void hr_json_number(double number, FILE *out);
void hr_json_cell(const struct hr_section *section, size_t row, size_t column, FILE *out);

#endif
