/* What a path, or the start of its file, tells. */
#ifndef HR_POSTPROC_UTIL_PATHS_H
#define HR_POSTPROC_UTIL_PATHS_H

#include <stdbool.h>

#define HR_HDF5_SIGNATURE "\x89HDF\r\n\x1a\n"

/* The part of a path after its last slash. */
const char *hr_file_name(const char *path);

bool hr_is_python_file(const char *path);

/* Whether a regular file starts as HDF5 does. */
bool hr_is_hdf5(const char *path);

/* A file of the installed tree that holds this program, as in "lib/libheadroom.so". The caller
 * frees it. */
char *hr_installed_path(const char *relative);

#endif
