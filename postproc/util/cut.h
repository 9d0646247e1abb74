/* Cuts names to a width in a terminal's columns, and keeps the parts that tell them apart. */
#ifndef HR_POSTPROC_UTIL_CUT_H
#define HR_POSTPROC_UTIL_CUT_H

#include <glib.h>

/* Every text here is valid UTF-8. */
size_t hr_text_width(const char *text);

/* Keeps the start, the end, and a last part in brackets such as " (cg.c:42)". The caller frees it.
 */
char *hr_cut_name(const char *name, size_t width);

/* The same for names that stand together, so that unlike ones do not read alike. `shorten` may be
 * NULL, and else gets the first try at each. The caller frees the result with g_strfreev. */
char **hr_cut_names(char *const *names, size_t width, char *(*shorten)(const char *, size_t width));

#endif
