/* Dates as people type and read them, in local time. Times are seconds since 1970. */
#ifndef HR_POSTPROC_UTIL_DATES_H
#define HR_POSTPROC_UTIL_DATES_H

#include "postproc/util/words.h"
#include "runtime/format/error.h"

/* A day or a month is a period, which `end_s` is just after. For a moment, both are the same. */
struct hr_period {
    double start_s, end_s;
};

/* Reads "2026-03-01", "1 March", "yesterday", "7d", "2 weeks ago" and the like. */
bool hr_parse_date(const char *text, double now_s, struct hr_period *period,
                   struct hr_error *error);

/* "2026-03-01", and "2026-03-01 14:05". Empty for a time that is unknown. */
struct hr_shown hr_show_day(double time_s);
struct hr_shown hr_show_minute(double time_s);

#endif
