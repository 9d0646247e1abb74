#include "postproc/commands/cli.h"

#include <stdio.h>
#include <string.h>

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

bool hr_names_table(const struct hr_output *output, const char *keys) {
    g_auto(GStrv) choices = g_strsplit(keys, " ", -1);
    struct hr_error ignored;
    return output->table &&
           hr_choose("table", output->table, (const char *const *)choices, &ignored) >= 0;
}

void hr_output_clear(struct hr_output *output) {
    g_free(output->view);
    g_free(output->table);
    g_free(output->path);
}

/* Without --format, `-o report.html` means HTML. */
static bool choose_format(struct hr_output *output, const char *format, struct hr_error *error) {
    const char *extension = output->path ? strrchr(output->path, '.') : NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const struct hr_format *known = hr_formats; known->name; known++) {
        g_ptr_array_add(names, (void *)known->name);
        if (!format && extension && known->ending && g_str_has_suffix(output->path, known->ending))
            format = known->name;
    }
    int chosen = hr_choose("format",
                           format      ? format
                           : extension ? extension + 1
                                       : hr_formats[0].name,
                           (const char *const *)names->pdata, error);
    output->format = &hr_formats[MAX(chosen, 0)];
    if (output->view) {
        g_autofree char *typed = output->view;
        output->view = plain_word(typed);
    }
    return chosen >= 0 || !format;
}

/* The help of --format, as an interned string. */
static const char *describe_formats(void) {
    g_autoptr(GString) text = g_string_new(hr_formats[0].name);
    for (const struct hr_format *format = hr_formats + 1; format->name; format++) {
        g_string_append(text, format[1].name ? ", " : ", or ");
        if (g_strcmp0(format->needs, format[-1].needs) != 0)
            g_string_append_printf(text, "for %s ", format->needs);
        g_string_append(text, format->name);
    }
    g_string_append_printf(text, " (default: by the ending of OUT, else %s)", hr_formats[0].name);
    return g_intern_string(text->str);
}

static void add_output_options(GOptionContext *context, struct hr_output *output, char **format) {
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, format, describe_formats(), "FORMAT"},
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

bool hr_parse_arguments(const struct hr_command_help *help, int *argc, char ***argv,
                        struct hr_output *output, struct hr_error *error) {
    g_autofree char *name = g_strconcat("headroom ", (*argv)[0], NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(help->operands);
    g_option_context_set_summary(context, help->summary);
    g_option_context_set_description(context, help->details);
    g_option_context_set_strict_posix(context, help->runs_command);
    g_autofree char *format = NULL;
    if (output)
        add_output_options(context, output, &format);
    if (help->options)
        g_option_context_add_main_entries(context, help->options, NULL);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse(context, argc, argv, &failure))
        return hr_fail(error, "%s; see `%s --help`", failure->message, name);
    keep_operands(help->runs_command, argc, argv);
    return !output || choose_format(output, format, error);
}
