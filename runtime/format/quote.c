#include "runtime/format/quote.h"

#include <string.h>

size_t hr_shell_quote(const char *word, char *quoted, size_t size) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%=";
    const char *mark = *word && !word[strspn(word, plain)] ? "" : "'";
    char *end = stpcpy(quoted, mark);
    for (; *word && end + sizeof "'\\'''" < quoted + size; word++) {
        if (*word == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *word;
    }
    return (size_t)(stpcpy(end, mark) - quoted);
}
