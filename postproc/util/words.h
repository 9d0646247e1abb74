/* Values as people read them, for renderers and for sentences. */
#ifndef HR_POSTPROC_UTIL_WORDS_H
#define HR_POSTPROC_UTIL_WORDS_H

#include "postproc/document/document.h"

/* Returned by value, so that `hr_show(HR_KIND_SECONDS, t).text` can be an argument of printf. */
struct hr_shown {
    char text[48];
};

/* "12.3 ms", "4.2%", "1.33×" and so on; "-" for NaN. */
struct hr_shown hr_show(enum hr_kind kind, double value);

/* "1 rank" or "2,048 ranks". */
struct hr_shown hr_show_count(size_t count, const char *noun);

/* Ascending numbers as "0-3,8", ending in ",…" after `max_ranges` ranges unless that is 0. The
 * caller frees it. */
char *hr_show_ranges(const int32_t *numbers, size_t count, size_t max_ranges);

/* Appends text with invalid UTF-8 replaced, and control characters written as escapes, so that it
 * cannot steer a terminal. */
void hr_append_printable(GString *out, const char *text);

#endif
