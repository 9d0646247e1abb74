/* The lines of a site's file of defaults, as people save it: `name = value`, in any case, with or
 * without `export` and HEADROOM_, with comments, and with any system's line ends. */
#ifndef HR_SITE_FILE_H
#define HR_SITE_FILE_H

#include "runtime/base/base.h"

#include <limits.h>

struct hr_site_file {
    char path[PATH_MAX];
    const char *failure; /* Why it cannot be read, or NULL. */
    char *rest;          /* What hr_site_file_next has not yet taken. */
    int lines;
    char text[32 << 10];
};

struct hr_site_line {
    int number;
    const char *name;  /* In capitals, without the prefix. The whole line if that has no value. */
    const char *value; /* Or NULL. */
};

/* False if there is no such file. */
bool hr_site_file_open(struct hr_site_file *file, const char *path);

/* Skips blank lines and comments, and is false at the end. The texts lie in `file`. */
bool hr_site_file_next(struct hr_site_file *file, struct hr_site_line *line);

#endif
