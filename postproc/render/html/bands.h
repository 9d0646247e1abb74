/* Sums up all rows of a table for its picture, which has room for few. */
#ifndef HR_POSTPROC_RENDER_HTML_BANDS_H
#define HR_POSTPROC_RENDER_HTML_BANDS_H

#include "postproc/document/document.h"

#include <jansson.h>

/* NULL for a table that needs none. The caller owns the result, which is
 * - with `as_bands`, an array of objects that each stand for `rows` neighbouring rows, with
 *   their mean of each quantity and [first, last] of each id;
 * - for a matrix, {ranks, step, cells}: [from, to, count, amount] summed over squares of
 *   `step` ranks, and counted in squares. */
json_t *hr_bands(const struct hr_section *table);

#endif
