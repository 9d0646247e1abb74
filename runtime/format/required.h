/* A column that a file lacks reads as unknown. Some have no such value, because they say what a row
 * is about, and any would give time to the wrong thing. */
#ifndef HR_FORMAT_REQUIRED_H
#define HR_FORMAT_REQUIRED_H

#include "runtime/format/schema.h"

#include <stdbool.h>

/* A table that has rows is refused without it. No column that a later release adds to a table is.
 */
bool hr_column_is_required(enum hr_table_id table, const char *column);

#endif
