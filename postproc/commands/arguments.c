#include "postproc/commands/cli.h"

#include <stdio.h>
#include <string.h>

static const char *const format_names[] = {"text", "json", "csv", "html", "lcov", NULL};

static char *plain_word(const char *word) { return g_strstrip(g_ascii_strdown(word, -1)); }

int hr_choose(const char *what, const char *word, const char *const *choices,
              struct hr_error *error) {
    g_autofree char *wanted = g_strdelimit(plain_word(word), "_", '-');
    for (int i = 0; choices[i]; i++) {
        g_autofree char *choice = g_strdelimit(plain_word(choices[i]), "_", '-');
        if (strcmp(wanted, choice) == 0)
            return i;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    hr_fail(error, "there is no %s \"%.100s\"; choose from %s", what, word, list);
    return -1;
}

void hr_output_clear(struct hr_output *output) {
    g_free(output->view);
    g_free(output->table);
    g_free(output->path);
}

/* Without --format, `-o report.html` means HTML. */
static bool settle_output(struct hr_output *output, const char *format, struct hr_error *error) {
    const char *extension = output->path ? strrchr(output->path, '.') : NULL;
    int chosen = hr_choose("format",
                           format      ? format
                           : extension ? extension + 1
                                       : "text",
                           format_names, error);
    output->format = chosen < 0 ? HR_FORMAT_TEXT : (enum hr_format)chosen;
    if (output->view) {
        g_autofree char *typed = output->view;
        output->view = plain_word(typed);
    }
    return chosen >= 0 || !format;
}

static void add_output_options(GOptionContext *context, struct hr_output *output, char **format) {
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, format,
         "text, json, csv, html, or for counts lcov (default: by the ending of OUT, else text)",
         "FORMAT"},
        {"view", 0, 0, G_OPTION_ARG_FILENAME, &output->view, "Show this view", "NAME"},
        {"table", 0, 0, G_OPTION_ARG_FILENAME, &output->table,
         "Show only the table with this JSON key", "KEY"},
        {"all", 'a', 0, G_OPTION_ARG_NONE, &output->all,
         "In text, show every row and column, and names in full", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output->path, "Write to this file", "OUT"},
        {0}};
    g_option_context_add_main_entries(context, entries, NULL);
}

/* GLib leaves the command's name, and the "--" that ended the options if it saw a need. */
static void keep_operands(bool runs_command, int *argc, char ***argv) {
    char **words = ++*argv;
    words[--*argc] = NULL;
    for (int i = 0; i < *argc && (i == 0 || !runs_command); i++)
        if (strcmp(words[i], "--") == 0) {
            memmove(words + i, words + i + 1, (size_t)((*argc)-- - i) * sizeof *words);
            return;
        }
}

bool hr_parse_arguments(const struct hr_usage *usage, int *argc, char ***argv,
                        struct hr_output *output, struct hr_error *error) {
    g_autofree char *name = g_strconcat("headroom ", (*argv)[0], NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->details);
    g_option_context_set_strict_posix(context, usage->runs_command);
    g_autofree char *format = NULL;
    if (output)
        add_output_options(context, output, &format);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse(context, argc, argv, &failure))
        return hr_fail(error, "%s; see `%s --help`", failure->message, name);
    keep_operands(usage->runs_command, argc, argv);
    return !output || settle_output(output, format, error);
}
