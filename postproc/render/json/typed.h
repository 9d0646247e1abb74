/* JSON that describes its columns, so that a reader knows the type of one that is empty or all
 * null. The Python module reads it, and a page holds an abridged form of it. */
#ifndef HR_POSTPROC_RENDER_JSON_TYPED_H
#define HR_POSTPROC_RENDER_JSON_TYPED_H

#include "postproc/document/document.h"

#include <jansson.h>
#include <stdio.h>

/* The sections that --format json has, in the array `sections`. */
void hr_render_typed(const struct hr_document *document, FILE *out);

/* One object, which also gets the keys of `more`. `kept` chooses rows, or is NULL for all. */
void hr_write_typed_section(const struct hr_section *section, json_t *more, const bool *kept,
                            FILE *out);

#endif
