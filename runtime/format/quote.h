/* Quotes words for a shell. */
#ifndef HR_FORMAT_QUOTE_H
#define HR_FORMAT_QUOTE_H

#include <stddef.h>

/* Room for any word of this length. */
#define HR_QUOTED_SIZE(length) (4 * (length) + 8)

/* Adds quotes only where they are needed, and returns the length. A word that does not fit in
 * `size` bytes, of which there must be 3, is cut. Safe in a signal handler. */
size_t hr_shell_quote(const char *word, char *quoted, size_t size);

#endif
