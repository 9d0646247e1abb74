#include "runtime/base/options.h"

#include "runtime/base/own_stack.h"
#include "runtime/format/output_name.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "HEADROOM_"
#define BLANKS " \t\r\n"
#define SEPARATORS ",;" BLANKS

enum option {
#define HR_OPTION(name, fallback, help) name,
#include "runtime/format/options.def"
#undef HR_OPTION
    OPTION_COUNT
};

static const struct {
    const char *name, *fallback;
} declared[] = {
#define HR_OPTION(name, fallback, help) {#name, fallback},
#include "runtime/format/options.def"
#undef HR_OPTION
};

struct parser {
    struct hr_options *options;
    const char *folder, *home;
    locale_t plain; /* The program's own locale may have a decimal comma, or a dotless i. */
};

static __attribute__((format(printf, 2, 3))) void complain(struct hr_options *options,
                                                           const char *format, ...) {
    if (options->complaint_count == (int)HR_LENGTH(options->complaints))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(options->complaints[options->complaint_count++], sizeof *options->complaints, format,
              arguments);
    va_end(arguments);
}

static bool is_one_of(const struct parser *parser, const char *text, const char *const *words) {
    while (*words && strcasecmp_l(text, *words, parser->plain) != 0)
        words++;
    return *words;
}

/* Each of these returns NULL, or what it expected in place of the value. */

static const char *parse_switch(const struct parser *parser, const char *value, bool *on) {
    *on = is_one_of(parser, value, (const char *[]){"yes", "y", "true", "on", "1", NULL});
    bool off = is_one_of(parser, value, (const char *[]){"no", "n", "false", "off", "0", NULL});
    return *on || off ? NULL : "yes or no";
}

static const char *parse_output(const struct parser *parser, const char *value) {
    bool fits = hr_absolute_pattern(value, declared[OUTPUT].fallback, parser->folder, parser->home,
                                    parser->options->output);
    return fits ? NULL : "a shorter name";
}

static bool has_counter(const struct parser *parser, const char *name) {
    for (int i = 0; i < parser->options->counter_count; i++)
        if (strcasecmp_l(parser->options->counters[i], name, parser->plain) == 0)
            return true;
    return false;
}

static const char *parse_counters(const struct parser *parser, char *value) {
    struct hr_options *options = parser->options;
    options->counter_count = 0;
    options->counters_are_default = strcmp(value, declared[COUNTERS].fallback) == 0;
    if (is_one_of(parser, value, (const char *[]){"none", "no", "off", "0", NULL}))
        return NULL;
    for (char *rest, *name = strtok_r(value, SEPARATORS, &rest); name;
         name = strtok_r(NULL, SEPARATORS, &rest)) {
        if (strlen(name) >= HR_COUNTER_NAME_BYTES)
            return "names of under 128 characters";
        if (has_counter(parser, name))
            continue;
        if (options->counter_count == HR_MAX_COUNTERS) {
            complain(options, PREFIX "COUNTERS takes 8 events; %s and the rest are left out", name);
            break;
        }
        snprintf(options->counters[options->counter_count++], HR_COUNTER_NAME_BYTES, "%s", name);
    }
    return NULL;
}

static const char *parse_sample_rate(const struct parser *parser, const char *value) {
    char *unit;
    double rate = strtod_l(value, &unit, parser->plain);
    bool is_number = unit != value && is_one_of(parser, unit + strspn(unit, BLANKS),
                                                (const char *[]){"", "Hz", NULL});
    parser->options->sample_period_s = rate > 0 ? 1 / rate : 0;
    return is_number && (rate == 0 || (rate >= 1 && rate <= 1000)) ? NULL : "0, or 1 to 1000";
}

static const char *parse_text(char *text, size_t size, const char *value) {
    return (size_t)snprintf(text, size, "%s", value) < size ? NULL : "a shorter text";
}

/* Env files and module files hand quotes on as they were typed. */
static void drop_quotes(char *value, size_t length) {
    if (length < 3 || !strchr("\"'", *value) || strchr(value + 1, *value) != value + length - 1)
        return;
    memmove(value, value + 1, length - 2);
    value[length - 2] = '\0';
}

static const char *parse_value(const struct parser *parser, enum option option, const char *given) {
    struct hr_options *options = parser->options;
    char value[PATH_MAX];
    size_t length = (size_t)snprintf(value, sizeof value, "%s", given + strspn(given, BLANKS));
    if (length >= sizeof value)
        return "a shorter value";
    while (length > 0 && strchr(BLANKS, value[length - 1]))
        value[--length] = '\0';
    drop_quotes(value, length);
    switch (option) {
    case OUTPUT:
        return parse_output(parser, value);
    case COUNTERS:
        return parse_counters(parser, value);
    case SAMPLE_RATE:
        return parse_sample_rate(parser, value);
    case REGISTERS:
        return parse_switch(parser, value, &options->registers);
    case QUIET:
        return parse_switch(parser, value, &options->quiet);
    case COLLECTIVE:
        return parse_switch(parser, value, &options->collective);
    case DISABLE:
        return parse_switch(parser, value, &options->disabled);
    case NETWORK:
        return hr_parse_network(value, &options->network) ? NULL : HR_NETWORK_SYNTAX;
    case USER_CODE:
        return parse_text(options->user_code, sizeof options->user_code, value);
    case NAME:
        return parse_text(options->name, sizeof options->name, value);
    case COMMENT:
        return parse_text(options->comment, sizeof options->comment, value);
    default:
        return NULL;
    }
}

static void parse_variable(const struct parser *parser, const char *variable) {
    char name[64];
    int length = (int)strcspn(variable, "=");
    const char *value = variable + length + (variable[length] == '=');
    snprintf(name, sizeof name, "%.*s", length - (int)strlen(PREFIX), variable + strlen(PREFIX));
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        if (strcasecmp_l(name, declared[option].name, parser->plain) != 0)
            continue;
        const char *expected =
            value[strspn(value, BLANKS)] ? parse_value(parser, option, value) : NULL;
        if (expected) {
            complain(parser->options, "%.*s=%.80s is ignored: it takes %s", length, variable, value,
                     expected);
            parse_value(parser, option, declared[option].fallback);
        }
        return;
    }
    /* Environment modules set these for every package. */
    if (!is_one_of(parser, name,
                   (const char *[]){"ROOT", "HOME", "DIR", "PREFIX", "VERSION", NULL}))
        complain(parser->options,
                 "%.*s is not a setting and is ignored; `headroom --help` lists the settings",
                 length, variable);
}

void hr_options_parse(struct hr_options *options, char *const *environment, const char *folder) {
    struct parser parser = {options, folder, NULL, newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    for (char *const *variable = environment; variable && *variable; variable++)
        if (strncmp(*variable, "HOME=", 5) == 0)
            parser.home = *variable + 5;
    for (enum option option = 0; option < OPTION_COUNT; option++)
        parse_value(&parser, option, declared[option].fallback);
    for (char *const *variable = environment; variable && *variable; variable++)
        if (strncasecmp_l(*variable, PREFIX, strlen(PREFIX), parser.plain) == 0)
            parse_variable(&parser, *variable);
    freelocale(parser.plain);
}

static struct hr_options own_options;
static char first_folder[PATH_MAX];

void hr_options_note_folder(void) {
    if (!*first_folder && !getcwd(first_folder, sizeof first_folder))
        snprintf(first_folder, sizeof first_folder, ".");
}

static void parse_own_options(void *unused) {
    (void)unused;
    hr_options_note_folder();
    hr_options_parse(&own_options, environ, first_folder);
}

static void read_own_options(void) { hr_call_uninterrupted(parse_own_options, NULL); }

const struct hr_options *hr_options(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_options);
    return &own_options;
}
