/* The patterns of HEADROOM_OUTPUT. */
#ifndef HR_FORMAT_OUTPUT_NAME_H
#define HR_FORMAT_OUTPUT_NAME_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* In both of these, a relative pattern starts from the working `folder`, or with "~/" from `home`,
 * which may be NULL. */

/* Whether it ends in a slash, or a folder has that name. */
bool hr_pattern_is_folder(const char *value, const char *folder, const char *home);

/* Makes it absolute, and adds the name of a `file` unless that is NULL. Fails if it is too long. */
bool hr_absolute_pattern(const char *value, const char *file, const char *folder, const char *home,
                         char output[PATH_MAX]);

/* The length of the text before the first letter that stands for something. */
size_t hr_fixed_length(const char *pattern);

/* The first percent sign before a letter that stands for nothing, or NULL. */
const char *hr_unknown_pattern(const char *pattern);

/* Expands the patterns for a process of this host and job, now. `program` is its name without a
 * folder. An unknown pattern stays as it is. What a pattern becomes has no slash and is neither
 * empty nor "..", so it cannot lead to another folder. Fails if the name is too long. */
bool hr_output_name(const char *pattern, const char *program, pid_t pid, char name[PATH_MAX]);

/* The same at another time. */
bool hr_output_name_at(time_t when, const char *pattern, const char *program, pid_t pid,
                       char name[PATH_MAX]);

#endif
