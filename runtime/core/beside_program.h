/* For our own programs in lib/headroom/, which find their neighbours wherever the tree is moved. */
#ifndef HR_BESIDE_PROGRAM_H
#define HR_BESIDE_PROGRAM_H

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* The path of a file in the running program's folder. It lasts until the next call. */
static inline const char *hr_beside_program(const char *file) {
    static char path[2 * PATH_MAX];
    char own[PATH_MAX] = "";
    (void)!readlink("/proc/self/exe", own, sizeof own - 1);
    snprintf(path, sizeof path, "%s/%s", dirname(own), file);
    return path;
}

#endif
