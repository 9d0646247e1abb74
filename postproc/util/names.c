#include "postproc/util/names.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { KEPT_SCOPES = 2 };

/* Just past the bracket that closes the one at `at`, or NULL. Inside round brackets, and in "->",
 * an angle is no bracket. */
static const char *past_brackets(const char *at) {
    int round = 0, angle = 0;
    for (; *at; at++) {
        round += (*at == '(') - (*at == ')');
        if (round == 0)
            angle += (*at == '<') - (*at == '>' && at[-1] != '-');
        if (round == 0 && angle == 0)
            return at + 1;
    }
    return NULL;
}

/* The length of "operator()", "operator<<" or "operator new" at the start of the text, or 0. */
static size_t operator_length(const char *text) {
    const size_t word = strlen("operator");
    if (!g_str_has_prefix(text, "operator"))
        return 0;
    if (g_str_has_prefix(text + word, "()"))
        return word + 2;
    if (text[word] == ' ' || text[word] == '"')
        return word + strcspn(text + word, "(");
    return word + strspn(text + word, "<>=-");
}

static const char *past_qualifiers(const char *at) {
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        if (g_str_has_prefix(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

/* Brackets that follow no name stay, as in Python's "<module>" and Rust's "<T as Sum>::sum". */
static GString *without_brackets(const char *name) {
    static const char unnamed[] = "(anonymous namespace)::";
    GString *text = g_string_new("");
    size_t last_word = 0; /* Where it starts in the text. */
    for (const char *at = name; *at;) {
        const char *end = strchr("(<", *at) ? past_brackets(at) : NULL;
        if (g_str_has_prefix(at, unnamed)) {
            at += strlen(unnamed);
        } else if (end && *at == '<' && g_str_has_suffix(text->str, "::")) {
            g_string_truncate(text, text->len - 2); /* Rust's sum::<f64> */
            at = end;
        } else if (end && text->len > 0 && !strchr(" .:", text->str[text->len - 1])) {
            /* What comes before the name of a function is its return type. */
            g_string_erase(text, 0, *at == '(' ? (gssize)last_word : 0);
            last_word = *at == '(' ? 0 : last_word;
            at = past_qualifiers(end);
        } else {
            end = end ? end : at + MAX(operator_length(at), 1);
            g_string_append_len(text, at, end - at);
            last_word = *at == ' ' ? text->len : last_word;
            at = end;
        }
    }
    return text;
}

char *hr_brief_name(const char *name) {
    g_autoptr(GString) text = without_brackets(name);
    /* A lambda goes by the function that holds it. */
    g_string_replace(text, "}::operator()", "}", 0);
    const char *start = text->str + text->len;
    const char *last_operator = g_strrstr(text->str, "::operator");
    for (int scopes = 0, angle = 0; start > text->str; start--) {
        bool is_in_operator = last_operator && start >= last_operator;
        angle += is_in_operator ? 0 : (*start == '>') - (*start == '<' && angle > 0);
        bool starts_scope = start - text->str >= 2 && g_str_has_prefix(start - 2, "::");
        if (starts_scope && *start != '{' && angle == 0 && ++scopes == KEPT_SCOPES)
            break;
    }
    return g_strdup(start);
}
