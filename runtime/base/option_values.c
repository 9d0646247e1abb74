#include "runtime/base/option_values.h"

#include <fnmatch.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The program's own locale may have a decimal comma, or a dotless i. glibc's "C" is a constant. */
static locale_t plain(void) { return newlocale(LC_ALL_MASK, "C", (locale_t)0); }

bool hr_starts_with_word(const char *text, const char *word) {
    return strncasecmp_l(text, word, strlen(word), plain()) == 0;
}

bool hr_is_one_of(const char *text, const char *const *words) {
    while (*words && strcasecmp_l(text, *words, plain()) != 0)
        words++;
    return *words;
}

/* Env files and module files hand quotes on as they were typed. */
static void drop_quotes(char *value, size_t length) {
    if (length < 2 || !strchr("\"'", *value) || strchr(value + 1, *value) != value + length - 1)
        return;
    memmove(value, value + 1, length - 2);
    value[length - 2] = '\0';
}

const char *hr_parse_plain(const char *given, char value[PATH_MAX]) {
    size_t length = (size_t)snprintf(value, PATH_MAX, "%s", given + strspn(given, HR_BLANKS));
    if (length >= PATH_MAX)
        return "a shorter value";
    while (length > 0 && strchr(HR_BLANKS, value[length - 1]))
        value[--length] = '\0';
    drop_quotes(value, length);
    return NULL;
}

const char *hr_parse_text(const char *value, char *text, size_t size) {
    return (size_t)snprintf(text, size, "%s", value) < size ? NULL : "a shorter text";
}

const char *hr_parse_switch(const char *value, bool *on) {
    *on = hr_is_one_of(value, HR_WORDS("yes", "y", "true", "on", "1"));
    return *on || hr_is_one_of(value, HR_WORDS("no", "n", "false", "off", "0")) ? NULL
                                                                                : "yes or no";
}

static bool means_auto(const char *value) {
    return hr_is_one_of(value, HR_WORDS("auto", "automatic", "default"));
}

const char *hr_parse_sample_rate(const char *value, double *period_s, bool *is_auto) {
    *is_auto = means_auto(value);
    if (*is_auto)
        value = "250";
    char *unit;
    double rate = strtod_l(value, &unit, plain());
    bool is_number =
        unit != value && hr_is_one_of(unit + strspn(unit, HR_BLANKS), HR_WORDS("", "Hz"));
    *period_s = rate > 0 ? 1 / rate : 0;
    return is_number && (rate == 0 || (rate >= 1 && rate <= 1000)) ? NULL : "auto, 0, or 1 to 1000";
}

/* 0 for no unit of time. */
static double seconds_in(const char *unit) {
    if (hr_is_one_of(unit, HR_WORDS("", "s", "sec", "secs", "second", "seconds")))
        return 1;
    if (hr_is_one_of(unit, HR_WORDS("m", "min", "mins", "minute", "minutes")))
        return 60;
    if (hr_is_one_of(unit, HR_WORDS("h", "hr", "hrs", "hour", "hours")))
        return 3600;
    return hr_is_one_of(unit, HR_WORDS("ms")) ? 1e-3 : 0;
}

const char *hr_parse_duration(const char *value, double *seconds) {
    static const char expected[] = "a time such as 30 s, 1.5 min or 2 h";
    const double most_s = 1e7;
    char *end;
    int parts = 0;
    *seconds = 0;
    do {
        if (++parts > 3 || !*value || !strchr(".0123456789", *value))
            return expected;
        *seconds = 60 * *seconds + strtod_l(value, &end, plain());
        value = end + 1;
    } while (*end == ':');
    double unit_s = parts > 1 && *end ? 0 : seconds_in(end + strspn(end, HR_BLANKS));
    *seconds *= unit_s;
    return unit_s > 0 && *seconds <= most_s ? NULL : expected;
}

/* 0 is refused, as it could mean always or never. */
const char *hr_parse_save_interval(const char *value, double *seconds) {
    bool never = hr_is_one_of(value, HR_WORDS("never", "none", "no", "off", "false"));
    *seconds = never ? INFINITY : 0;
    if (never || means_auto(value))
        return NULL;
    return !hr_parse_duration(value, seconds) && *seconds >= 0.1
               ? NULL
               : "auto, never, or a time from 0.1 s, such as 30 s or 5 min";
}

/* A folder stands for all that lies below it. */
static bool pattern_matches(const char *start, size_t length, const char *name, const char *path) {
    char pattern[PATH_MAX];
    const char *text = memchr(start, '/', length) ? path : name;
    while (length > 1 && strchr("/" HR_BLANKS, start[length - 1]))
        length--;
    snprintf(pattern, sizeof pattern, "%.*s", (int)length, start);
    return text && fnmatch(pattern, text, FNM_CASEFOLD | FNM_LEADING_DIR) == 0;
}

/* Of [a, b] as in YAML, (a b) as in a shell, or {a, b}. Those of [ab]* belong to a pattern. */
static bool is_in_brackets(const char *list) {
    const char *closing = strpbrk(list, "])}");
    return *list && strchr("[({", *list) && closing && !closing[1];
}

bool hr_list_matches(const char *list, const char *name, const char *path) {
    static const char between[] = HR_SEPARATORS "\"'";
    size_t bracket = is_in_brackets(list);
    const char *end = list + strlen(list) - bracket;
    locale_t before = uselocale(plain());
    bool matches = false;
    for (list += bracket; !matches && (list += strspn(list, between)) < end;) {
        /* A blank may part two patterns, or lie within one. */
        size_t word = (size_t)hr_min((int64_t)strcspn(list, between), end - list);
        size_t item = (size_t)hr_min((int64_t)strcspn(list, ",;\"'"), end - list);
        matches =
            pattern_matches(list, word, name, path) || pattern_matches(list, item, name, path);
        list += word;
    }
    uselocale(before);
    return matches;
}
