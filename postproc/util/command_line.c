#include "postproc/util/command_line.h"

#include "runtime/format/launchers.h"
#include "runtime/format/quote.h"

#include <glib.h>

char *hr_quote_command(char **command) {
    GString *line = g_string_new(NULL);
    for (char **word = command; *word; word++) {
        size_t size = HR_QUOTED_SIZE(strlen(*word));
        g_autofree char *quoted = g_malloc(size);
        hr_shell_quote(*word, quoted, size);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
    }
    return g_string_free(line, FALSE);
}

char *hr_printable_command(char **command) {
    g_autofree char *quoted = hr_quote_command(command);
    GString *line = g_string_new(NULL);
    for (const char *at = quoted, *end; *at; at = end) {
        bool is_valid = g_unichar_validate(g_utf8_get_char_validated(at, -1));
        end = is_valid ? g_utf8_next_char(at) : at + 1;
        if (is_valid && (g_unichar_isprint(g_utf8_get_char(at)) || strchr("\t\n", *at)))
            g_string_append_len(line, at, end - at);
        else
            for (; at < end; at++)
                g_string_append_printf(line, "'$'\\%03o''", (unsigned char)*at);
    }
    return g_string_free(line, FALSE);
}

static bool matches(const char *pattern, const char *word) {
    return g_regex_match_simple(pattern, word, G_REGEX_RAW, 0);
}

char **hr_skip_launcher(char **words) {
    if (!hr_starts_ranks(*words))
        return words;
    const char *takes_path =
        "^-+([fDeio]|[a-z-]*(file|filename|dir|wd|path|prefix|input|output|error))$";
    for (char **word = words + 1; *word; word++)
        if (matches("^(?!-)[^=]*/[^=]*$", *word) && !matches(takes_path, word[-1]))
            return word;
    for (char **word = words + 1; *word; word++)
        if (**word != '-' && !matches("^-[^=]*$", word[-1]))
            return word;
    return words;
}
