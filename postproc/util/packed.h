/* A table that may be too large for memory. Its rows are packed into a scratch as they come, and
 * unpacked one group at a time. A group is the rows of a rank, or else a page of an array. */
#ifndef HR_POSTPROC_UTIL_PACKED_H
#define HR_POSTPROC_UTIL_PACKED_H

#include <glib.h>

typedef struct hr_packed hr_packed;

/* `row_size` is a multiple of 4. */
hr_packed *hr_packed_new(size_t row_size);
hr_packed *hr_packed_ref(hr_packed *table);
void hr_packed_unref(hr_packed *table); /* Takes NULL too. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_packed, hr_packed_unref)

/* Groups come in their order, each in as many pieces as it likes. */
void hr_packed_add(hr_packed *table, size_t group, const void *rows, size_t count);

/* Of all groups. */
size_t hr_packed_count(const hr_packed *table);

/* A copy of one group's rows, which the caller frees; NULL if it has none. */
void *hr_packed_rows(const hr_packed *table, size_t group, size_t *count);

/* One row as a value. This is quick while the group stays the same. */
#define HR_PACKED_ROW(type, table, group, row) (((const type *)hr_packed_peek(table, group))[row])
const void *hr_packed_peek(const hr_packed *table, size_t group);

/* For a table that is used as an array. The pointer lasts until the next call for that table. */
void hr_packed_append(hr_packed *table, const void *row);
const void *hr_packed_at(const hr_packed *table, size_t row);

/* Loops with `row` as a pointer to each row. The pointer is void after that turn of the loop. */
#define HR_PACKED_SCAN(type, row, table)                                                           \
    for (const type *row = NULL, *row##_end = NULL,                                                \
                    *row##_scan __attribute__((cleanup(hr_scan_end))) = hr_scan_begin(table);      \
         row != row##_end ||                                                                       \
         (row = hr_scan_next(row##_scan), row##_end = hr_scan_limit(row##_scan), row);             \
         row++)

/* The parts of that macro, which can declare only pointers to rows and so keeps the scan as one. */
const void *hr_scan_begin(const hr_packed *table);
const void *hr_scan_next(const void *scan); /* The rows of the next group that has any, or NULL. */
const void *hr_scan_limit(const void *scan);
void hr_scan_end(void *scan_variable);

#endif
