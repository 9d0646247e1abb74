/* Access to any table's cells, for code that works from hr_schema. */
#ifndef HR_FORMAT_CELLS_H
#define HR_FORMAT_CELLS_H

#include "runtime/format/profile.h"

static inline void *hr_cell(const struct hr_profile *profile, enum hr_table_id table, size_t row,
                            const struct hr_column_schema *column) {
    return (char *)profile->tables[table].rows + row * hr_schema[table].row_size + column->offset;
}

static inline const char **hr_text_cell(const struct hr_profile *profile, enum hr_table_id table,
                                        size_t row, const struct hr_column_schema *column) {
    return hr_cell(profile, table, row, column);
}

#endif
