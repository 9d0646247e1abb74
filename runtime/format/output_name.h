/* The patterns of HEADROOM_OUTPUT. */
#ifndef HR_FORMAT_OUTPUT_NAME_H
#define HR_FORMAT_OUTPUT_NAME_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* Makes a pattern absolute, from the working `folder` or for "~/" from `home`, which may be NULL.
 * One that names a folder gets `standard` added. Fails if it is too long. */
bool hr_absolute_pattern(const char *value, const char *standard, const char *folder,
                         const char *home, char output[PATH_MAX]);

/* Expands the patterns for a process of this host and job, now. `program` is its name without a
 * folder. An unknown pattern stays as it is. Fails if the name is too long. */
bool hr_output_name(const char *pattern, const char *program, pid_t pid, char name[PATH_MAX]);

#endif
