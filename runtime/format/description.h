/* How stored rows describe their table, so that any release reads what another has written.
 *
 * A description is a string such as "pus 24 machine u1@0 pu i1@8": the table, the size of a row,
 * and each column's name, type, number of elements and offset. Tables and columns are matched by
 * name. */
#ifndef HR_FORMAT_DESCRIPTION_H
#define HR_FORMAT_DESCRIPTION_H

#include "runtime/format/profile.h"

/* Writes it with its final zero and returns that size. With NULL for `text` it only measures. */
size_t hr_write_description(char *text, enum hr_table_id table);

struct hr_stored_table {
    enum hr_table_id id; /* HR_TABLE_COUNT for one that this release does not have. */
    size_t row_size;
    const char *columns; /* What is left of the description: "" after the last column. */
};

struct hr_stored_column {
    const struct hr_column_schema *ours; /* NULL for one that this release does not have. */
    enum hr_type type;
    size_t length, offset;
};

struct hr_stored_table hr_read_description(const char *description);

/* Fails for a column that does not lie within a row, or has another shape than ours. */
bool hr_next_stored_column(struct hr_stored_table *table, struct hr_stored_column *column);

/* Fills a table that has no rows with ones whose cells are unknown, as stored rows may lack some.
 */
bool hr_add_unknown_rows(struct hr_profile *profile, enum hr_table_id table, size_t count);

#endif
