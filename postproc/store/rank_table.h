/* A table that grows with the ranks of a run, and so is never in memory as a whole. Its rows are
 * packed into a scratch as they come, and unpacked one rank at a time.
 *
 * `rank` is a row of /ranks here, which differs from the rank's number if some are missing. */
#ifndef HR_POSTPROC_STORE_RANK_TABLE_H
#define HR_POSTPROC_STORE_RANK_TABLE_H

#include <glib.h>

typedef struct hr_rank_table hr_rank_table;

/* `row_size` is a multiple of 4. */
hr_rank_table *hr_rank_table_new(size_t row_size);
hr_rank_table *hr_rank_table_ref(hr_rank_table *table);
void hr_rank_table_unref(hr_rank_table *table); /* Takes NULL too. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_rank_table, hr_rank_table_unref)

/* Ranks come in their order, each in as many pieces as it likes. */
void hr_rank_table_add(hr_rank_table *table, size_t rank, const void *rows, size_t count);

/* Of all ranks. */
size_t hr_rank_table_count(const hr_rank_table *table);

/* A copy of one rank's rows, which the caller frees; NULL if it has none. */
void *hr_rank_table_rows(const hr_rank_table *table, size_t rank, size_t *count);

/* One row as a value. This is quick while the rank stays the same. */
#define HR_RANK_TABLE_ROW(type, table, rank, row)                                                  \
    (((const type *)hr_rank_table_peek(table, rank))[row])
const void *hr_rank_table_peek(const hr_rank_table *table, size_t rank);

/* Loops with `row` as a pointer to each row. The pointer is void after that turn of the loop. */
#define HR_RANK_TABLE_SCAN(type, row, table)                                                       \
    for (const type *row = NULL, *row##_end = NULL,                                                \
                    *row##_scan __attribute__((cleanup(hr_scan_end))) = hr_scan_begin(table);      \
         row != row##_end ||                                                                       \
         (row = hr_scan_next(row##_scan), row##_end = hr_scan_limit(row##_scan), row);             \
         row++)

/* The parts of that macro, which can declare only pointers to rows and so keeps the scan as one. */
const void *hr_scan_begin(const hr_rank_table *table);
const void *hr_scan_next(const void *scan); /* The rows of the next rank that has any, or NULL. */
const void *hr_scan_limit(const void *scan);
void hr_scan_end(void *scan_variable);

#endif
