/* The kinds of value that settings take, read alike in every locale. A function that returns text
 * gives NULL, or what it expected in place of the value. */
#ifndef HR_OPTION_VALUES_H
#define HR_OPTION_VALUES_H

#include "runtime/base/base.h"

#include <limits.h>

#define HR_BLANKS " \t\r\n"
#define HR_SEPARATORS ",;" HR_BLANKS
#define HR_WORDS(...) ((const char *[]){__VA_ARGS__, NULL})

/* These two ignore case. */
bool hr_starts_with_word(const char *text, const char *word);
bool hr_is_one_of(const char *text, const char *const *words);

/* Drops the blanks and quotes around it. */
const char *hr_parse_plain(const char *given, char value[PATH_MAX]);

const char *hr_parse_text(const char *value, char *text, size_t size);
const char *hr_parse_switch(const char *value, bool *on);
const char *hr_parse_sample_rate(const char *value, double *period_s, bool *is_auto);

/* Takes 90, 90 s, 1.5 min, 2 h, and as Slurm does 1:30 and 0:01:30. */
const char *hr_parse_duration(const char *value, double *seconds);

/* Such a time, or 0 for auto, or INFINITY for never. */
const char *hr_parse_save_interval(const char *value, double *seconds);

/* Whether one of a list of patterns matches `name`, or with a slash in it `path`, which may be
 * NULL. */
bool hr_list_matches(const char *list, const char *name, const char *path);

#endif
