/* Copies a function's switch tables, without which its code does not show where it jumps. */
#ifndef HR_POSTPROC_SYMBOLS_SWITCH_TABLES_H
#define HR_POSTPROC_SYMBOLS_SWITCH_TABLES_H

#include "postproc/symbols/image.h"

/* Adds rows to /code_tables for whatever looks like one. Loop analysis, which decodes the function,
 * uses only those that a jump reads, as far as its range check allows. */
void hr_keep_switch_tables(const struct hr_image *image, const struct hr_function *function,
                           struct hr_profile *profile);

#endif
