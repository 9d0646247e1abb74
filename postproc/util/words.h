/* Values as people read them, for renderers and for sentences. */
#ifndef HR_POSTPROC_UTIL_WORDS_H
#define HR_POSTPROC_UTIL_WORDS_H

#include <glib.h>
#include <stdint.h>

/* What a value is, which decides how it is shown. */
enum hr_kind {
    HR_KIND_TEXT,
    /* A document holds these as integers. */
    HR_KIND_FLAG,  /* true or false */
    HR_KIND_ID,    /* A rank, a line: 12345 */
    HR_KIND_COUNT, /* 12,345 */
    HR_KIND_BYTES, /* 12.1 KiB */
    HR_KIND_DEPTH, /* Makes a table a tree: the row's level, from 0, indents its first column. */
    /* And these as doubles. */
    HR_KIND_NUMBER,     /* 12.3 */
    HR_KIND_SECONDS,    /* 12.3 ms */
    HR_KIND_SHARE,      /* A fraction of 1, shown as 12.3% */
    HR_KIND_EFFICIENCY, /* A fraction of 1 where more is better: 0.75 */
    HR_KIND_SPEEDUP,    /* 1.33× */
};

/* Returned by value, so that `hr_show(HR_KIND_SECONDS, t).text` can be an argument of printf. */
struct hr_shown {
    char text[48];
};

/* "12.3 ms", "4.2%", "1.33×" and so on; "-" for NaN. */
struct hr_shown hr_show(enum hr_kind kind, double value);

/* An efficiency as "0.696", rounded down so that it never seems to reach a limit that it misses. */
struct hr_shown hr_show_fine(double efficiency);

/* A rough time that may be long: "45 s", "12 min", "3.5 h" or "20 days". */
struct hr_shown hr_show_duration(double time_s);

/* "1 rank" or "2,048 ranks". */
struct hr_shown hr_show_count(size_t count, const char *noun);

/* Ascending numbers as "0-3,8", ending in ",…" after `max_ranges` ranges unless that is 0. The
 * caller frees it. */
char *hr_show_ranges(const int32_t *numbers, size_t count, size_t max_ranges);

/* Appends text with invalid UTF-8 replaced, and control characters written as escapes, so that it
 * cannot steer a terminal. */
void hr_append_printable(GString *out, const char *text);

#endif
