/* Writes a document as JSON. */
#ifndef HR_POSTPROC_RENDER_JSON_JSON_H
#define HR_POSTPROC_RENDER_JSON_JSON_H

#include "postproc/document/document.h"

#include <jansson.h>
#include <stdio.h>

/* One object with a key for each section, and then `not_measured`, `estimates` and `notes`. */
void hr_render_json(const struct hr_document *document, FILE *out);

/* As json_dumpf, but with escapes for U+0080 to U+009F too, which would steer a terminal. */
void hr_json_dump(const json_t *value, FILE *out, size_t flags);

/* Pieces of JSON, for renderers that embed it. */
void hr_json_string(const char *text, FILE *out);
void hr_json_number(double number, FILE *out);
void hr_json_cell(const struct hr_section *section, size_t row, size_t column, FILE *out);

#endif
