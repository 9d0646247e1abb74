/* Writes a document as CSV. */
#ifndef HR_POSTPROC_RENDER_CSV_H
#define HR_POSTPROC_RENDER_CSV_H

#include "postproc/document/document.h"

#include <stdio.h>

/* One table: the document's `csv_table`, or else its first section. If that is a record, all the
 * records are written, as rows of section, key and value. */
void hr_render_csv(const struct hr_document *document, FILE *out);

#endif
