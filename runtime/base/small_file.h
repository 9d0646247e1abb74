/* Reads the small files of /proc and /sys without allocating. */
#ifndef HR_SMALL_FILE_H
#define HR_SMALL_FILE_H

#include "runtime/base/base.h"

/* Stores what fits and a NUL, and returns the length: 0 for a file that cannot be read. */
size_t hr_read_file(const char *path, char *text, size_t size);

/* The same, up to the first line end. Returns `text`. */
const char *hr_read_line(const char *path, char *text, size_t size);

/* The number after `label` and any blanks or colon, or -1. */
int64_t hr_number_after(const char *text, const char *label);

/* The number after so many spaces, or -1. `text` may be NULL. */
int64_t hr_field_after(const char *text, int spaces);

/* Bytes that these functions have read on this thread, which are not the program's. */
extern HR_THREAD_LOCAL int64_t hr_own_bytes_read;

#endif
