/* A profile as an HDF5 file. docs/format.md describes it. */
#ifndef HR_FORMAT_FILE_H
#define HR_FORMAT_FILE_H

#include "runtime/format/profile.h"

#include <limits.h>

/* Fills an empty profile, which the caller frees even on failure. On success /run has one row,
 * /ranks is sorted by rank and /threads by rank and slot with no gaps in the slots, times are
 * finite and not negative unless their column allows unknown, and every rank, slot, id, state and
 * row number that a table holds exists. */
bool hr_file_read(const char *path, struct hr_profile *profile, struct hr_error *error);

#define HR_TABLE_BIT(table) (UINT64_C(1) << HR_TABLE_##table)

/* Tables that a reader leaves out of the profile: see HR_SKIPPED_ROWS. They must be neither shared
 * nor needed to check a table that is in it. Both sets are of HR_TABLE_BIT. */
struct hr_left_out {
    uint64_t skipped;  /* Only their shape is checked. */
    uint64_t streamed; /* Their rows, which hold no text, go to `take` as they pass the check. */
    void (*take)(void *context, enum hr_table_id table, const void *rows, size_t count);
    void *context; /* For `take`. Without that, the rows are only checked. */
};

/* As hr_file_read. The other tables are in the profile before `take` is first called. */
bool hr_file_read_part(const char *path, const struct hr_left_out *left_out,
                       struct hr_profile *profile, struct hr_error *error);

/* Writes a whole profile from one process. It appears at `wanted` only when it is whole, or at a
 * name with a suffix if that one is taken; `written` gets the name. */
bool hr_file_write(const char *wanted, const struct hr_profile *profile, char written[PATH_MAX],
                   struct hr_error *error);

/* Gives a writer the tables that are not in the profile: see HR_SKIPPED_ROWS. They hold no text. */
struct hr_row_source {
    /* Is asked for each table's rows in order. They must last until the next call. */
    void *(*rows)(void *context, enum hr_table_id table, size_t first, size_t count);
    void *context;
};

/* As hr_file_write, for a profile with such tables. */
bool hr_file_write_from(const char *wanted, const struct hr_profile *profile,
                        const struct hr_row_source *source, char written[PATH_MAX],
                        struct hr_error *error);

#endif
