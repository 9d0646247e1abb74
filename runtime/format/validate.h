/* The one check of a whole profile that was read from a file or a spool. */
#ifndef HR_FORMAT_VALIDATE_H
#define HR_FORMAT_VALIDATE_H

#include "runtime/format/profile.h"

enum {
    HR_MAX_THREADS = 1 << 25, /* In a whole run. It bounds the ranks too. */
    HR_MAX_ROWS = INT32_MAX,  /* In any other table that is held whole. */
    HR_MAX_PUS = 1 << 16,     /* In one node. */
};

#define HR_MAX_STREAMED_ROWS (UINT64_C(1) << 40)

/* Sorts the shared tables, and checks the guarantees of hr_file_read. The message names the first
 * value that is wrong, but not the file. */
bool hr_profile_validate(struct hr_profile *profile, struct hr_error *error);

/* The same in steps, for a reader that does not keep every table. It begins with the tables that
 * others refer to in place, and gives NULL if those are wrong. */
struct hr_check *hr_check_begin(struct hr_profile *profile, struct hr_error *error);
/* Then come the rows of each table, in order and as many at a time as suits. `first` is the number
 * of those before. */
bool hr_check_rows(struct hr_check *check, enum hr_table_id table, void *rows, size_t first,
                   size_t count, struct hr_error *error);
void hr_check_end(struct hr_check *check);

#endif
