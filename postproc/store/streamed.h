/* The tables that grow with the ranks. They stay out of a profile, in packed tables that have a
 * group for each row of /ranks. */
#ifndef HR_POSTPROC_STORE_STREAMED_H
#define HR_POSTPROC_STORE_STREAMED_H

#include "postproc/util/packed.h"
#include "runtime/format/profile.h"

#include <limits.h>

/* Of HR_TABLE_BIT. */
extern const uint64_t HR_STREAMED;

/* How many of `count` rows, at least one, come before the first that names another rank. */
size_t hr_rows_of_first_rank(enum hr_table_id table, const void *rows, size_t count);

struct hr_intake {
    const struct hr_profile *profile;
    hr_packed **streamed;
    size_t rank[HR_TABLE_COUNT]; /* The row of /ranks that each table has reached. */
};

/* Puts an empty table into `streamed` for each that is not `skipped`. */
struct hr_intake hr_start_intake(const struct hr_profile *profile, uint64_t skipped,
                                 hr_packed *streamed[HR_TABLE_COUNT]);

/* Adds a table's next rows, which have passed the check. `context` is the intake. */
void hr_take_rows(void *context, enum hr_table_id table, const void *rows, size_t count);

/* As hr_file_write, for a profile and all its streamed tables. */
bool hr_write_streamed(const char *wanted, const struct hr_profile *profile,
                       hr_packed *streamed[HR_TABLE_COUNT], char written[PATH_MAX],
                       struct hr_error *error);

/* Leaves NULLs. */
void hr_clear_streamed(hr_packed *streamed[HR_TABLE_COUNT]);

#endif
