/* The SQLite file behind the index, which holds what its maker could read and so is theirs alone.
 */
#ifndef HR_POSTPROC_SURVEY_INDEX_FILE_H
#define HR_POSTPROC_SURVEY_INDEX_FILE_H

#include "runtime/format/error.h"

#include <sqlite3.h>

/* In the user's cache folder. The caller frees it. */
char *hr_default_index_path(void);

/* Opens it with its table `answers`, and makes it if it is missing or damaged. Refuses a file that
 * is no index, or that others could read or replace. */
sqlite3 *hr_open_index_file(const char *path, struct hr_error *error);

/* Whether the last call on the database failed because the file is damaged. */
bool hr_index_file_is_damaged(sqlite3 *database);

#endif
