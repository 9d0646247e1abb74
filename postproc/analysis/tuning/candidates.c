#include "postproc/analysis/tuning/candidates.h"

#include "postproc/analysis/tuning/facts.h"
#include "postproc/analysis/tuning/settings.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { MAX_FILE_BYTES = 1 << 20 };
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct hr_candidate *hr_candidate_new(const char *name) {
    struct hr_candidate *candidate = g_new(struct hr_candidate, 1);
    *candidate = (struct hr_candidate){.name = g_strdup(name),
                                       .settings = g_new0(char *, 1),
                                       .cures = g_new0(char *, 1),
                                       .when = g_new0(char *, 1),
                                       .needs = g_new0(char *, 1),
                                       .predicted = NAN,
                                       .predicted_low = NAN,
                                       .predicted_high = NAN};
    return candidate;
}

void hr_candidate_free(void *data) {
    struct hr_candidate *candidate = data;
    g_strfreev(candidate->settings);
    g_strfreev(candidate->cures);
    g_strfreev(candidate->when);
    g_strfreev(candidate->needs);
    g_free(candidate->name);
    g_free(candidate->group);
    g_free(candidate->hint);
    g_free(candidate->reason);
    g_free(candidate);
}

bool hr_candidates_clash(const struct hr_candidate *one, const struct hr_candidate *other) {
    if (one->group && g_strcmp0(one->group, other->group) == 0)
        return true;
    g_auto(GStrv) names = hr_setting_names(one->settings);
    for (char **name = names; *name; name++)
        if (!hr_list_variable(*name) && g_environ_getenv(other->settings, *name))
            return true;
    return false;
}

struct hr_candidate *hr_find_candidate(const GPtrArray *table, const char *name) {
    for (guint i = 0; i < table->len; i++)
        if (!g_ascii_strcasecmp(((struct hr_candidate *)table->pdata[i])->name, name))
            return table->pdata[i];
    return NULL;
}

char *hr_choice_name(const GPtrArray *candidates, hr_choice choice) {
    GString *name = g_string_new(choice ? "" : "baseline");
    for (guint i = 0; i < candidates->len; i++)
        if (choice & HR_ONLY(i))
            g_string_append_printf(name, "%s%s", name->len ? "+" : "",
                                   ((struct hr_candidate *)candidates->pdata[i])->name);
    return g_string_free(name, false);
}

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static bool add_facts(GStrv *list, const char *text, struct hr_error *error) {
    g_autoptr(GStrvBuilder) facts = g_strv_builder_new();
    g_strv_builder_addv(facts, (const char **)*list);
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    for (char **name = names; *name; name++) {
        if (!hr_check_fact_name(g_strstrip(*name), error))
            return false;
        g_strv_builder_add(facts, *name);
    }
    g_strfreev(*list);
    *list = g_strv_builder_end(facts);
    return true;
}

static bool add_setting(struct hr_candidate *candidate, const char *name, const char *value,
                        bool is_literal, struct hr_error *error) {
    if (!matches("^[A-Za-z_][A-Za-z0-9_]*$", name) || !matches("[A-Z]", name))
        return hr_fail(error,
                       "\"%.100s\" is neither a variable in capitals nor one of cures, when, "
                       "needs, group and hint",
                       name);
    if (g_environ_getenv(candidate->settings, name))
        return hr_fail(error, "%s is set twice; give each value a line of its own", name);
    if (!is_literal && matches("[$][{(A-Za-z_]", value))
        return hr_fail(error,
                       "$ is not expanded in %s. Write the value out: a list such as LD_PRELOAD "
                       "is joined to the one that is set",
                       name);
    g_autofree char *expanded = g_str_has_prefix(value, "~/")
                                    ? g_build_filename(g_get_home_dir(), value + 2, NULL)
                                    : g_strdup(value);
    candidate->settings = g_environ_setenv(candidate->settings, name, expanded, true);
    return true;
}

static bool add_word(struct hr_candidate *candidate, const char *word, bool is_literal,
                     struct hr_error *error) {
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    if (!parts[0] || !parts[1] || !*parts[0])
        return hr_fail(error,
                       "\"%.100s\" is not of the form VARIABLE=VALUE, with no space round the = "
                       "and quotes round a value that has one",
                       word);
    const char *key = parts[0], *value = parts[1];
    GStrv *facts = !g_ascii_strcasecmp(key, "cures")   ? &candidate->cures
                   : !g_ascii_strcasecmp(key, "when")  ? &candidate->when
                   : !g_ascii_strcasecmp(key, "needs") ? &candidate->needs
                                                       : NULL;
    char **text = g_str_equal(key, "group")  ? &candidate->group
                  : g_str_equal(key, "hint") ? &candidate->hint
                                             : NULL;
    if (facts)
        return add_facts(facts, value, error);
    if (!text)
        return add_setting(candidate, key, value, is_literal, error);
    g_free(*text);
    *text = g_strdup(value);
    return true;
}

/* `named` holds the names of this file's earlier lines. */
static bool read_line(const char *line, GPtrArray *table, GHashTable *named,
                      struct hr_error *error) {
    /* A no-break space, and curly quotes. Either would silently become part of a value. */
    if (!strstr(line, "hint=") && matches("^[^#]*(\xc2\xa0|\xe2\x80[\x98\x99\x9c\x9d])", line))
        return hr_fail(error, "it has a word processor's quotes or spaces; type plain ones");
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return hr_fail(error, "a quote is not closed, or a backslash ends the line");
    char *name = words[0];
    if (g_str_has_suffix(name, ":"))
        name[strlen(name) - 1] = '\0';
    if (!matches("^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$", name) ||
        g_strv_contains((const char *[]){"export", "all", "baseline", "first", NULL}, name))
        return hr_fail(error,
                       "\"%.100s\" cannot name a candidate. Start with a name of up to 40 letters, "
                       "digits and hyphens, as in: my-name VARIABLE=VALUE",
                       name);
    if (!g_hash_table_add(named, g_ascii_strdown(name, -1)))
        return hr_fail(error, "an earlier line is named %s too", name);
    struct hr_candidate *earlier = hr_find_candidate(table, name);
    if (earlier)
        g_ptr_array_remove(table, earlier);
    if (words[1] && !words[2] && !g_ascii_strcasecmp(words[1], "off"))
        return earlier || hr_fail(error, "there is no candidate %s to turn off", name);

    struct hr_candidate *candidate = hr_candidate_new(name);
    g_ptr_array_add(table, candidate);
    for (char **word = words + 1; *word; word++)
        if (!add_word(candidate, *word, strchr(line, '\''), error))
            return false;
    return *candidate->settings || hr_fail(error, "%s sets no variable", name);
}

static char *read_text(const char *path, struct hr_error *error) {
    FILE *file = fopen(path, "re");
    g_autofree char *text = g_malloc0(MAX_FILE_BYTES + 1);
    size_t size = file ? fread(text, 1, MAX_FILE_BYTES, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (failure)
        hr_fail(error, "cannot read %s: %s", path, g_strerror(failure));
    else if (size == MAX_FILE_BYTES)
        hr_fail(error, "%s is no table of candidates: it has 1 MiB or more", path);
    else if (strlen(text) < size)
        hr_fail(error, "%s is not plain text; if it is UTF-16, save it as UTF-8", path);
    else
        return g_steal_pointer(&text);
    return NULL;
}

bool hr_read_candidates(const char *path, GPtrArray *table, struct hr_error *error) {
    g_autofree char *text = read_text(path, error);
    if (!text)
        return false;
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) lines = g_regex_split_simple("\r\n|\r|\n", text, G_REGEX_RAW, 0);
    for (size_t i = 0; lines[i]; i++) {
        size_t mark = g_str_has_prefix(lines[i], BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        const char *line = g_strstrip(lines[i] + mark);
        if (*line && *line != '#' && !read_line(line, table, named, error))
            return hr_fail(error, "%s, line %zu: %s", path, i + 1, error->message);
    }
    return true;
}
