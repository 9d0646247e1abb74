#include "postproc/util/namesakes.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct namesake {
    char **shortened;
    const char *whole;
    GString *words;
};

/* Bytes beyond ASCII count as letters, so that no character is split. */
static bool is_letter(char byte) {
    return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static size_t length_of_word(const char *at) {
    size_t length = 0;
    while (is_letter(at[length]))
        length++;
    return length ? length : *at != '\0';
}

/* Signs come before letters, so that names which share a word stand together. */
static int by_both_names(const void *left, const void *right) {
    const struct namesake *one = left, *other = right;
    int order = strcmp(*one->shortened, *other->shortened);
    const char *a = one->whole, *b = other->whole;
    for (; order == 0 && (*a || *b); a++, b++)
        order = is_letter(*a) != is_letter(*b) ? is_letter(*a) - is_letter(*b) : *a - *b;
    return order;
}

/* Where the first word or sign starts in which two unequal names differ. */
static size_t parting_of(const char *one, const char *other) {
    size_t at = 0;
    while (one[at] == other[at])
        at++;
    while (at > 0 && is_letter(one[at - 1]) && (is_letter(one[at]) || is_letter(other[at])))
        at--;
    return at;
}

static void add_word(GString *words, const char *at) {
    if (*at && !strchr(", <>()", *at))
        g_string_append_printf(words, "%s%.*s", words->len ? "," : "", (int)length_of_word(at), at);
}

/* The names are sorted, so the first and the last part before any others do. They are divided by
 * the word that each has there, and then each division in the same way. */
static void find_words(struct namesake *names, size_t count) {
    if (strcmp(names[0].whole, names[count - 1].whole) == 0)
        return;
    size_t at = parting_of(names[0].whole, names[count - 1].whole);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *word = names[first].whole + at;
        size_t length = length_of_word(word);
        while (end < count && length_of_word(names[end].whole + at) == length &&
               strncmp(names[end].whole + at, word, length) == 0)
            end++;
        /* A name that differs only in that its list goes on is told by the next item. */
        if (strcmp(names[first].whole, names[end - 1].whole) == 0)
            word += strspn(word, ", <(");
        for (size_t i = first; i < end; i++)
            add_word(names[i].words, word);
        if (end - first < count)
            find_words(names + first, end - first);
    }
}

/* They go before a last part such as " (cg.c:42)" or " [OpenMP body 0]". */
static void insert_words(const struct namesake *name) {
    char *text = *name->shortened;
    const char *rest = g_str_has_suffix(text, ")")   ? g_strrstr(text, " (")
                       : g_str_has_suffix(text, "]") ? g_strrstr(text, " [")
                                                     : NULL;
    rest = rest ? rest : text + strlen(text);
    *name->shortened =
        g_strdup_printf("%.*s‹%s›%s", (int)(rest - text), text, name->words->str, rest);
    g_free(text);
}

void hr_mark_namesakes(char **shortened, const char *const *whole, size_t count) {
    if (count < 2)
        return;
    g_autofree struct namesake *names = g_new(struct namesake, count);
    for (size_t i = 0; i < count; i++)
        names[i] = (struct namesake){&shortened[i], whole[i], g_string_new("")};
    qsort(names, count, sizeof *names, by_both_names);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(*names[end].shortened, *names[first].shortened) == 0)
            end++;
        find_words(names + first, end - first);
    }
    for (size_t i = 0; i < count; i++) {
        if (names[i].words->len > 0)
            insert_words(&names[i]);
        g_string_free(names[i].words, TRUE);
    }
}

static bool has_word(const char *name, const char *word) {
    for (size_t length; *name; name += length) {
        length = length_of_word(name);
        if (length == strlen(word) && strncmp(name, word, length) == 0)
            return true;
    }
    return false;
}

char *hr_unmark_namesake(const char *marked, const char *whole) {
    const char *start = strstr(marked, "‹"), *end = start ? strstr(start, "›") : NULL;
    if (!end)
        return NULL;
    g_autofree char *list = g_strndup(start, (size_t)(end - start));
    g_auto(GStrv) words = g_strsplit(list + strlen("‹"), ",", -1);
    for (char **word = words; *word; word++)
        if (!has_word(whole, *word))
            return NULL;
    return g_strdup_printf("%.*s%s", (int)(start - marked), marked, end + strlen("›"));
}
