#include "postproc/launch/count/launcher.h"

/* How many words after an option are its values, for those whose values may name a program. */
static int values_of(const char *word) {
    if (g_regex_match_simple("^--?(g?mca|prtemca|pmixmca|g?env)$", word, G_REGEX_RAW, 0))
        return 2;
    return g_regex_match_simple(
        "^(-[pJAwoeiqCxHf]|--?(partition|job-name|account|qos|output|error|input|constraint|host|"
        "hosts|hostfile|machinefile|launcher|launcher-exec|bootstrap|bootstrap-exec|launch-agent|"
        "prolog|epilog|task-prolog|task-epilog|map-by|bind-to|rank-by))$",
        word, G_REGEX_RAW, 0);
}

/* Launchers also look in the working folder for a name without a slash. */
static bool is_program(const char *word) {
    g_autofree char *found = g_find_program_in_path(word);
    return found || (g_file_test(word, G_FILE_TEST_IS_REGULAR) &&
                     g_file_test(word, G_FILE_TEST_IS_EXECUTABLE));
}

GStrv hr_prefix_programs(char **command, const char **prefix) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, command[0]);
    bool seeking = true;
    int values = 0;
    for (char **word = command + 1; *word; word++) {
        if (values > 0) {
            values--;
        } else if (strcmp(*word, ":") == 0 && !seeking) {
            seeking = true;
        } else if (seeking && **word == '-') {
            values = values_of(*word);
        } else if (seeking && is_program(*word)) {
            g_strv_builder_addv(words, prefix);
            seeking = false;
        }
        g_strv_builder_add(words, *word);
    }
    return seeking ? NULL : g_strv_builder_end(words);
}
