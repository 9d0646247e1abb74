#include "postproc/util/dates.h"

#include <math.h>
#include <time.h>

enum { NO_YEAR = -10000, FIRST_YEAR = 70, LAST_YEAR = 1100 }; /* Counted from 1900. */
enum length { MOMENT, DAY, MONTH, YEAR };

static struct tm local(double time_s) {
    struct tm fields = {0};
    localtime_r(&(time_t){(time_t)time_s}, &fields);
    return fields;
}

static double time_of(struct tm fields) {
    fields.tm_isdst = -1;
    return (double)mktime(&fields);
}

static struct hr_period period_from(struct tm start, enum length length) {
    if (length != MOMENT)
        start.tm_hour = start.tm_min = start.tm_sec = 0;
    struct tm end = start;
    end.tm_mday += length == DAY;
    end.tm_mon += length == MONTH;
    end.tm_year += length == YEAR;
    return (struct hr_period){time_of(start), time_of(end)};
}

static bool matches(const char *text, const char *format, struct tm *fields) {
    const char *rest = strptime(text, format, fields);
    return rest && !*rest;
}

/* Without a year, it is the latest such date that has begun. */
static bool parse_calendar(const char *text, double now_s, struct hr_period *period) {
    static const char *const formats[] = {
        [MOMENT] = "%Y-%m-%d %H:%M:%S|%Y-%m-%d %H:%M|%Y-%m-%dt%H:%M:%S|%Y-%m-%dt%H:%M|"
                   "%Y/%m/%d %H:%M",
        [DAY] = "%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%d.%m.%Y|%d %b %Y|%d-%b-%Y|%b %d, %Y|%b %d %Y|%d %b|"
                "%b %d",
        [MONTH] = "%Y-%m|%Y/%m|%b %Y|%b",
        [YEAR] = "%Y"};
    for (enum length length = YEAR + 1; length-- > MOMENT;) {
        g_auto(GStrv) choices = g_strsplit(formats[length], "|", -1);
        for (char **format = choices; *format; format++) {
            struct tm date = {.tm_year = NO_YEAR, .tm_mday = 1};
            if (!matches(text, *format, &date))
                continue;
            if (date.tm_year == NO_YEAR) {
                date.tm_year = local(now_s).tm_year;
                date.tm_year -= time_of(date) > now_s;
            }
            if (date.tm_year < FIRST_YEAR || date.tm_year > LAST_YEAR ||
                !g_date_valid_dmy(date.tm_mday, date.tm_mon + 1, date.tm_year + 1900))
                continue;
            *period = period_from(date, length);
            return true;
        }
    }
    return false;
}

static bool parse_named_day(const char *text, double now_s, struct hr_period *period) {
    struct tm day = local(now_s), weekday = {0};
    const char *name = g_str_has_prefix(text, "last ") ? text + strlen("last ") : text;
    if (strcmp(text, "yesterday") == 0) {
        day.tm_mday--;
    } else if (strcmp(text, "tomorrow") == 0) {
        day.tm_mday++;
    } else if (matches(name, "%a", &weekday)) {
        int days_ago = (day.tm_wday + 7 - weekday.tm_wday) % 7;
        day.tm_mday -= days_ago == 0 && name != text ? 7 : days_ago;
    } else if (strcmp(text, "today") != 0) {
        return false;
    }
    *period = period_from(day, DAY);
    return true;
}

/* "7d", "2 weeks ago", "last month", and sacct's "now-7days". "3m" could be months or minutes. */
static bool parse_age(const char *text, double now_s, struct hr_period *period) {
    static const struct {
        const char *names;
        double length_s;
    } units[] = {{"s|secs?|seconds?", 1},       {"mins?|minutes?", 60},
                 {"h|hrs?|hours?", 3600},       {"d|days?", 86400},
                 {"w|wks?|weeks?", 7 * 86400},  {"mo|months?", 30 * 86400},
                 {"y|yrs?|years?", 365 * 86400}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        g_autofree char *pattern = g_strdup_printf(
            "^(?:now *- *|-|last |past )?(\\d{1,6}(?:\\.\\d+)?|an? |(?<=t )) *(?:%s)(?: ago)?$",
            units[i].names);
        g_auto(GStrv) parts = g_regex_split_simple(pattern, text, G_REGEX_RAW, 0);
        if (g_strv_length(parts) < 2)
            continue;
        double count = g_ascii_isdigit(*parts[1]) ? g_ascii_strtod(parts[1], NULL) : 1;
        period->start_s = period->end_s = now_s - count * units[i].length_s;
        return true;
    }
    return false;
}

static bool parse_moment(const char *text, double now_s, struct hr_period *period) {
    g_autofree char *upper = g_ascii_strup(text, -1);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) exact =
        g_utf8_validate(upper, -1, NULL) ? g_date_time_new_from_iso8601(upper, zone) : NULL;
    struct tm today = local(now_s);
    today.tm_sec = 0;
    if (exact)
        period->start_s = (double)g_date_time_to_unix(exact);
    else if (matches(text, "%H:%M", &today))
        period->start_s = time_of(today);
    else if (g_regex_match_simple("^@?[1-9]\\d{8,9}$", text, G_REGEX_RAW, 0)) /* date +%s */
        period->start_s = g_ascii_strtod(text + (*text == '@'), NULL);
    else if (strcmp(text, "now") == 0)
        period->start_s = now_s;
    else
        return false;
    period->end_s = period->start_s;
    return true;
}

bool hr_parse_date(const char *text, double now_s, struct hr_period *period,
                   struct hr_error *error) {
    g_autofree char *plain = g_strstrip(g_ascii_strdown(text, -1));
    g_autofree char *dashed = strlen(plain) == 8 && strspn(plain, G_CSET_DIGITS) == 8
                                  ? g_strdup_printf("%.4s-%.2s-%s", plain, plain + 4, plain + 6)
                                  : g_strdup(plain);
    if (parse_calendar(dashed, now_s, period) || parse_named_day(plain, now_s, period) ||
        parse_age(plain, now_s, period) || parse_moment(plain, now_s, period))
        return true;
    bool is_ambiguous = g_regex_match_simple("^\\d\\d?[/-]\\d\\d?([/-]|$)", plain, G_REGEX_RAW, 0);
    return hr_fail(error, "\"%.100s\" %s; write it like 2026-03-01, \"1 March\", yesterday or 7d",
                   text, is_ambiguous ? "does not say which is the month" : "is not a date");
}

static struct hr_shown show_as(const char *format, double time_s) {
    struct hr_shown shown = {""};
    if (time_s > 0 && time_s < 1e11) {
        struct tm fields = local(time_s);
        strftime(shown.text, sizeof shown.text, format, &fields);
    }
    return shown;
}

struct hr_shown hr_show_day(double time_s) {
    return show_as("%F", time_s);
}

struct hr_shown hr_show_minute(double time_s) {
    return show_as("%F %R", time_s);
}
