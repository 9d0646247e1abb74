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
