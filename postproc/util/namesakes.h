/* Tells apart names that read alike once they are shortened, such as a template's instances. */
#ifndef HR_POSTPROC_UTIL_NAMESAKES_H
#define HR_POSTPROC_UTIL_NAMESAKES_H

#include <stddef.h>

/* Each of `shortened` is from g_malloc, and stands for the `whole` name at its index. Where several
 * are equal and their whole names are not, each is replaced by one with the words that differ, as
 * in "Flux::solve‹2,long› (flux.h:9)". */
void hr_mark_namesakes(char **shortened, const char *const *whole, size_t count);

/* Such a marked name without its mark, if `whole` has those words. Else NULL. The caller frees it.
 */
char *hr_unmark_namesake(const char *marked, const char *whole);

#endif
