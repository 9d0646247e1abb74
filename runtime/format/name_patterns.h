/* Patterns that stand for many like names of files, with * where the names differ. Safe in a signal
 * handler. */
#ifndef HR_FORMAT_NAME_PATTERNS_H
#define HR_FORMAT_NAME_PATTERNS_H

#include <stddef.h>
#include <stdint.h>

/* More names of one shape than the first become a pattern. So do more in one folder than the second
 * that have one length, which is all that names from mkstemp or a hash have in common. */
enum { HR_MOST_LIKE_NAMES = 4, HR_MOST_NAMES_OF_ONE_LENGTH = 12 };

/* The same for all paths in one folder. */
uint64_t hr_name_folder(const char *path);

/* The same for names and patterns that differ only in their numbers. */
uint64_t hr_name_shape(const char *name);

/* Makes `pattern`, which has room for `size` bytes, cover `name` too. Where the two have one shape,
 * each number that differs becomes a *. Otherwise all does that lies between a common start and a
 * common end. */
void hr_widen_pattern(char *pattern, size_t size, const char *name);

#endif
