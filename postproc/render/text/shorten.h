/* Makes a name shorter by leaving out what says least. */
#ifndef HR_POSTPROC_RENDER_TEXT_SHORTEN_H
#define HR_POSTPROC_RENDER_TEXT_SHORTEN_H

#include <stddef.h>

/* Stops as soon as the text fits, but it may stay too wide. The caller frees the result. */
char *hr_shorten_name(const char *text, size_t width);

#endif
