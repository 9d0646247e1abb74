#include "runtime/base/options.h"

#include "runtime/base/loader.h"
#include "runtime/base/option_values.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/this_process.h"
#include "runtime/format/output_name.h"
#include "runtime/format/user.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define PREFIX "HEADROOM_"

static const double SITES_DISK_WAIT_S = 5;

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
    bool was_asked_for; /* By `headroom run`. */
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

/* Each of these returns NULL, or what it expected in place of the value. */

static const char *parse_output(const struct parser *parser, const char *value) {
    struct hr_options *options = parser->options;
    const char *standard = declared[HR_OPTION_OUTPUT].fallback, *dot = strrchr(value, '.');
    bool is_sites = options->sources[HR_OPTION_OUTPUT].from == HR_BY_SITE;
    if (is_sites && strchr(value, '$'))
        return "a name without variables; write %u for the user and ~/ for the home folder";
    if (is_sites && strchr(value, ';'))
        return "a name without a semicolon; a comment starts with #";
    options->is_sites_tree = is_sites && *value == '/';
    /* To look whether it is a folder would be to wait for the disk. */
    bool is_folder = is_sites || options->disk_wait_s > 0
                         ? !dot || !hr_is_one_of(dot, HR_WORDS(".h5", ".hdf5"))
                         : hr_pattern_is_folder(value, parser->folder, parser->home);
    bool fits = hr_absolute_pattern(value, is_folder ? standard : NULL, parser->folder,
                                    parser->home, options->output);
    return fits ? NULL : "a shorter name";
}

static bool has_counter(const struct hr_options *options, const char *name) {
    for (int i = 0; i < options->counter_count; i++)
        if (hr_is_one_of(options->counters[i], HR_WORDS(name)))
            return true;
    return false;
}

static const char *parse_counters(struct hr_options *options, char *value) {
    options->counter_count = 0;
    options->counters_are_default = strcmp(value, declared[HR_OPTION_COUNTERS].fallback) == 0;
    if (hr_is_one_of(value, HR_WORDS("none", "no", "off", "0")))
        return NULL;
    for (char *rest, *name = strtok_r(value, HR_SEPARATORS, &rest); name;
         name = strtok_r(NULL, HR_SEPARATORS, &rest)) {
        if (strlen(name) >= HR_COUNTER_NAME_BYTES)
            return "names of under 128 characters";
        if (has_counter(options, name))
            continue;
        if (options->counter_count == HR_MAX_COUNTERS) {
            complain(options, PREFIX "COUNTERS takes 8 events; %s and the rest are left out", name);
            break;
        }
        snprintf(options->counters[options->counter_count++], HR_COUNTER_NAME_BYTES, "%s", name);
    }
    return NULL;
}

/* A site's software often lies behind a link, so the path by which it was started counts too. For a
 * script, that is the script's. */
static bool lists_this_program(const char *list) {
    char path[PATH_MAX];
    const char *started = (const char *)getauxval(AT_EXECFN);
    hr_find_program(path);
    return hr_list_matches(list, program_invocation_short_name, NULL) ||
           hr_list_matches(list, basename(path), path) ||
           (started && hr_list_matches(list, basename(started), started));
}

static bool lists_this_user(const char *list) {
    char name[HR_USER_BYTES], number[16];
    snprintf(number, sizeof number, "%u", (unsigned)geteuid());
    return hr_list_matches(list, hr_user_name(name), NULL) || hr_list_matches(list, number, NULL);
}

static const char *parse_value(const struct parser *parser, enum hr_option option) {
    struct hr_options *options = parser->options;
    char value[PATH_MAX];
    const char *expected = hr_parse_plain(options->sources[option].value, value);
    if (expected)
        return expected;
    switch (option) {
    case HR_OPTION_OUTPUT:
        return parse_output(parser, value);
    case HR_OPTION_COUNTERS:
        return parse_counters(options, value);
    case HR_OPTION_SAMPLE_RATE:
        return hr_parse_sample_rate(value, &options->sample_period_s, &options->thins_samples);
    case HR_OPTION_REGISTERS:
        return hr_parse_switch(value, &options->registers);
    case HR_OPTION_QUIET:
        return hr_parse_switch(value, &options->quiet);
    case HR_OPTION_COLLECTIVE:
        return hr_parse_switch(value, &options->collective);
    case HR_OPTION_DISABLE:
        return hr_parse_switch(value, &options->disabled);
    case HR_OPTION_SERIAL:
        return hr_parse_switch(value, &options->serial);
    case HR_OPTION_SKIP_PROGRAMS:
        options->skips_program = *value && lists_this_program(value);
        return NULL;
    case HR_OPTION_SKIP_USERS:
        options->skips_user = *value && lists_this_user(value);
        return NULL;
    case HR_OPTION_SHORTEST_RUN:
        return hr_parse_duration(value, &options->shortest_run_s);
    case HR_OPTION_DISK_WAIT:
        return hr_parse_duration(*value ? value : "0", &options->disk_wait_s);
    case HR_OPTION_SAVE_INTERVAL:
        return hr_parse_save_interval(value, &options->save_interval_s);
    case HR_OPTION_NETWORK:
        return hr_parse_network(value, &options->network) ? NULL : HR_NETWORK_SYNTAX;
    case HR_OPTION_USER_CODE:
        return hr_parse_text(value, options->user_code, sizeof options->user_code);
    case HR_OPTION_NAME:
        return hr_parse_text(value, options->name, sizeof options->name);
    case HR_OPTION_COMMENT:
        return hr_parse_text(value, options->comment, sizeof options->comment);
    default:
        return NULL;
    }
}

static bool is_empty(const char *value) {
    char plain[PATH_MAX];
    return !hr_parse_plain(value, plain) && !*plain;
}

/* Whoever types `headroom run` gets a profile, where they are and with its closing lines. */
static bool yields_to_run(enum hr_option option, bool is_sites) {
    if (option == HR_OPTION_SERIAL || option == HR_OPTION_SKIP_PROGRAMS ||
        option == HR_OPTION_SKIP_USERS || option == HR_OPTION_SHORTEST_RUN)
        return true;
    return is_sites && (option == HR_OPTION_OUTPUT || option == HR_OPTION_QUIET ||
                        option == HR_OPTION_DISABLE || option == HR_OPTION_DISK_WAIT);
}

/* `line` is 0 for a variable. The value that was in force stays so if this one cannot be read. */
static const char *set(const struct parser *parser, enum hr_option option, const char *value,
                       int line) {
    struct hr_option_source *source = &parser->options->sources[option], before = *source;
    if (is_empty(value) || (parser->was_asked_for && yields_to_run(option, line > 0)))
        return NULL;
    *source = (struct hr_option_source){before.name, value, line ? HR_BY_SITE : HR_BY_VARIABLE,
                                        line ? line : before.line};
    const char *expected = parse_value(parser, option);
    if (expected) {
        *source = before;
        parse_value(parser, option);
    }
    return expected;
}

/* HR_OPTION_COUNT if there is none of that name. */
static enum hr_option option_named(const char *name) {
    enum hr_option option = 0;
    while (option < HR_OPTION_COUNT && !hr_is_one_of(name, HR_WORDS(declared[option].name)))
        option++;
    return option;
}

struct variable {
    char name[64]; /* Without the prefix. */
    const char *value;
    enum hr_option option;
};

/* False for a variable that is not ours. */
static bool split_variable(const char *text, struct variable *variable) {
    if ((*text != 'H' && *text != 'h') || !hr_starts_with_word(text, PREFIX))
        return false;
    text += strlen(PREFIX);
    int length = (int)strcspn(text, "=");
    snprintf(variable->name, sizeof variable->name, "%.*s", length, text);
    variable->value = text + length + (text[length] == '=');
    variable->option = option_named(variable->name);
    return true;
}

/* NULL if it is not set, or empty. */
static const char *variable_for(enum hr_option option, char *const *environment) {
    const char *value = NULL;
    struct variable variable;
    for (char *const *text = environment; text && *text; text++)
        if (split_variable(*text, &variable) && variable.option == option &&
            !is_empty(variable.value))
            value = variable.value;
    return value;
}

static void parse_variable(const struct parser *parser, const char *text,
                           const struct variable *variable) {
    int length = (int)strcspn(text, "=");
    if (variable->option < HR_OPTION_COUNT) {
        const char *expected = set(parser, variable->option, variable->value, 0);
        if (expected)
            complain(parser->options, "%.*s=%.80s is ignored: it takes %s", length, text,
                     variable->value, expected);
        return;
    }
    /* Environment modules set these for every package. */
    if (!hr_is_one_of(variable->name, HR_WORDS("ROOT", "HOME", "DIR", "PREFIX", "VERSION")))
        complain(parser->options,
                 "%.*s is not a setting and is ignored; `headroom --help` lists the settings",
                 length, text);
}

static void parse_variables(const struct parser *parser, char *const *environment, bool of_output) {
    struct variable variable;
    for (char *const *text = environment; text && *text; text++)
        if (split_variable(*text, &variable) && (variable.option == HR_OPTION_OUTPUT) == of_output)
            parse_variable(parser, *text, &variable);
}

/* These values are taken, as the rest of them holds, but a part cannot do what was meant. */
static void name_vain_part(struct hr_options *options, const char *place, enum hr_option option,
                           const char *value) {
    const char *unknown = option == HR_OPTION_OUTPUT ? hr_unknown_pattern(value) : NULL;
    if (unknown)
        complain(options, "%s: %.2s is no pattern and stays as it is; `headroom --help` lists them",
                 place, unknown);
    for (const char *at = value; option == HR_OPTION_SKIP_USERS && *at; at++)
        if (strchr("@%", *at) && (at == value || strchr(HR_SEPARATORS "\"'[({", at[-1]))) {
            complain(options, "%s: SKIP_USERS takes no groups, so name their members", place);
            break;
        }
}

static void parse_line(const struct parser *parser, const struct hr_site_line *line) {
    struct hr_options *options = parser->options;
    char place[320];
    snprintf(place, sizeof place, "%.300s:%d", options->site.path, line->number);
    enum hr_option option = option_named(line->name);
    if (!line->value) {
        complain(options, "%s: \"%.80s\" is ignored: a line reads NAME = VALUE", place, line->name);
        return;
    }
    if (option == HR_OPTION_COUNT || option == HR_OPTION_CONFIG || option == HR_OPTION_RUN ||
        option == HR_OPTION_JOB) {
        complain(options,
                 "%s: %.80s is not a setting of this file and is ignored; `headroom --help` lists "
                 "the settings",
                 place, line->name);
        return;
    }
    int earlier = options->sources[option].line;
    const char *expected = set(parser, option, line->value, line->number);
    if (expected)
        complain(options, "%s: %s = %.80s is ignored: it takes %s", place, line->name, line->value,
                 expected);
    else if (earlier && options->sources[option].line != earlier)
        complain(options, "%s: %s is set again, so line %d is ignored", place, line->name, earlier);
    if (!expected)
        name_vain_part(options, place, option, line->value);
}

/* The prefix is the folder above the library's. */
static const char *file_in_prefix(char path[PATH_MAX]) {
    char library[PATH_MAX];
    hr_own_file("", library);
    const char *folder = strlen(library) ? memrchr(library, '/', strlen(library) - 1) : NULL;
    snprintf(path, PATH_MAX, "%.*s/etc/headroom.conf", folder ? (int)(folder - library) : 0,
             library);
    return path;
}

/* Fails only if the file that a variable names is missing. */
static bool open_site_file(struct hr_site_file *file, char *const *environment) {
    char path[PATH_MAX];
    const char *named = variable_for(HR_OPTION_CONFIG, environment);
    if (named)
        return !hr_parse_plain(named, path) &&
               (hr_is_one_of(path, HR_WORDS("none")) || hr_site_file_open(file, path));
    if (!hr_site_file_open(file, file_in_prefix(path)))
        hr_site_file_open(file, "/etc/headroom.conf");
    return true;
}

static void parse_site_file(const struct parser *parser, char *const *environment) {
    struct hr_site_file *file = &parser->options->site;
    if (!open_site_file(file, environment))
        complain(parser->options, PREFIX "CONFIG=%.300s is ignored: there is no such file",
                 variable_for(HR_OPTION_CONFIG, environment));
    if (file->failure)
        complain(parser->options, "%.300s is ignored: %s", file->path, file->failure);
    for (struct hr_site_line line; hr_site_file_next(file, &line);)
        parse_line(parser, &line);
}

void hr_options_parse(struct hr_options *options, char *const *environment, const char *folder) {
    struct parser parser = {options, folder, NULL,
                            variable_for(HR_OPTION_RUN, environment) != NULL};
    for (char *const *variable = environment; variable && *variable; variable++)
        if (strncmp(*variable, "HOME=", 5) == 0)
            parser.home = *variable + 5;
    for (enum hr_option option = 0; option < HR_OPTION_COUNT; option++) {
        options->sources[option] = (struct hr_option_source){.name = declared[option].name,
                                                             .value = declared[option].fallback};
        parse_value(&parser, option);
    }
    parse_site_file(&parser, environment);
    /* The output comes last, as it depends on the limit on waiting. */
    parse_variables(&parser, environment, false);
    parse_variables(&parser, environment, true);
    if (options->is_sites_tree && options->sources[HR_OPTION_DISK_WAIT].from == HR_BY_DEFAULT)
        options->disk_wait_s = SITES_DISK_WAIT_S;
    options->disabled |= options->skips_program || options->skips_user;
}

static bool take_switch(const char *given, bool *on) {
    char value[PATH_MAX];
    bool is_on;
    if (!given || hr_parse_plain(given, value) || hr_parse_switch(value, &is_on))
        return false;
    *on = is_on;
    return true;
}

bool hr_options_ask_for_serial(void) {
    static struct hr_site_file file;
    bool on = false;
    if (take_switch(variable_for(HR_OPTION_SERIAL, environ), &on))
        return on;
    open_site_file(&file, environ);
    for (struct hr_site_line line; hr_site_file_next(&file, &line);)
        if (strcmp(line.name, declared[HR_OPTION_SERIAL].name) == 0)
            take_switch(line.value, &on);
    return on;
}

static struct hr_options own_options;
static char first_folder[PATH_MAX];

void hr_options_note_folder(void) {
    static bool is_noted;
    if (!is_noted && !getcwd(first_folder, sizeof first_folder))
        snprintf(first_folder, sizeof first_folder, ".");
    is_noted = true;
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
