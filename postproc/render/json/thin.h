/* Chooses the rows that stand for a table that is too large for a page, or for JSON. */
#ifndef HR_POSTPROC_RENDER_JSON_THIN_H
#define HR_POSTPROC_RENDER_JSON_THIN_H

#include "postproc/document/document.h"

#include <jansson.h>

/* The caller owns both. */
struct hr_thinned {
    bool *kept;      /* For each row. */
    json_t *summary; /* Of all rows: {column: {min, median, mean, max}}. NULL if all are kept. */
};

/* No less than the size of a table's rows as JSON, but it stops counting beyond `limit`. It is 0
 * for records, and for tables that are never abridged. */
size_t hr_table_bytes(const struct hr_section *table, size_t limit);

/* Keeps what fits in `budget` bytes: the highest and lowest rows of each column of numbers, and
 * then the first rows. A row of a tree brings its ancestors, and one of a group the rest. */
struct hr_thinned hr_thin(const struct hr_section *table, size_t budget);

static inline bool hr_field_is_quantity(const struct hr_field *field) {
    return !hr_field_is_nested(field) &&
           (field->kind == HR_KIND_COUNT || field->kind == HR_KIND_BYTES ||
            field->kind >= HR_KIND_NUMBER);
}

#endif
