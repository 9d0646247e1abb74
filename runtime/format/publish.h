/* Writes files so that nobody sees half of one, and none replaces another. Needs libc alone. */
#ifndef HR_FORMAT_PUBLISH_H
#define HR_FORMAT_PUBLISH_H

#include "runtime/format/profile.h"

#include <limits.h>
#include <sys/types.h>

/* Whether a file may grow to `size` without SIGXFSZ, which would end the program. Sets errno. */
bool hr_within_file_limit(off_t size);

/* A file that took the number of a closed stdout or stderr would get what is printed there. Returns
 * the descriptor, or a higher one in its place. -1 stays so, and is also the result of a failure.
 */
int hr_above_standard_streams(int descriptor);

/* Writes all of `bytes`, or sets errno. Never raises a signal. */
bool hr_write_at(int descriptor, const void *bytes, size_t size, off_t offset);

/* Writes a hidden draft in the folder of `wanted`, and gives its name. The name starts with a mark
 * of the profile's run, by which hr_remove_drafts finds it after a kill. */
bool hr_write_draft(const char *wanted, const struct hr_profile *profile, const void *bytes,
                    size_t size, char draft[PATH_MAX], struct hr_error *error);

/* Moves a draft to the first free name of hr_numbered_name. Deletes it on failure. */
bool hr_publish_draft(const char *draft, const char *wanted, char written[PATH_MAX],
                      struct hr_error *error);

void hr_remove_drafts(const char *wanted, const struct hr_profile *profile);

/* `wanted` for 0, and then name-1.h5, name-2.h5 and so on. Sets errno if it is too long. */
bool hr_numbered_name(const char *wanted, unsigned number, char name[PATH_MAX]);

#endif
