#include "postproc/render/text/shorten.h"

#include "postproc/util/cut.h"

#include <stdbool.h>
#include <string.h>

#define NAME_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

/* Puts `mark` in place of each pair of brackets that follows a name and is not empty. A name
 * ends in a letter, a digit or one of `name_ends`. */
static void fold(GString *text, const char brackets[2], const char *name_ends, const char *mark) {
    g_autoptr(GString) kept = g_string_new("");
    int depth = 0;
    for (const char *at = text->str; *at; at++) {
        bool opens = *at == brackets[0] && at > text->str &&
                     (g_ascii_isalnum(at[-1]) || strchr(name_ends, at[-1])) &&
                     at[1] != brackets[1] && !g_str_has_suffix(kept->str, "operator");
        if (depth == 0)
            g_string_append_len(kept, opens ? mark : at, opens ? -1 : 1);
        depth += depth == 0 ? opens : (*at == brackets[0]) - (*at == brackets[1]);
    }
    if (depth == 0)
        g_string_assign(text, kept->str);
}

static void fold_parameters(GString *text) { fold(text, "()", "_<>=+-*/%&|^!~])", "(…)"); }

static void fold_template_arguments(GString *text) { fold(text, "<>", "_", "<…>"); }

static void drop_folds(GString *text) {
    static const char *const folds[] = {"(…) const", "(…)", "<…>", "(anonymous namespace)::"};
    for (size_t i = 0; i < G_N_ELEMENTS(folds); i++)
        g_string_replace(text, folds[i], "", 0);
}

/* As in the flame graph. */
static void abbreviate_body(GString *text) {
    g_string_replace(text, " [OpenMP body ", " [omp ", 0);
}

/* The class or module next to the function stays. */
static void drop_namespace(GString *text) {
    const char *end = text->str + strspn(text->str, NAME_LETTERS);
    if (g_str_has_prefix(end, "::") &&
        g_str_has_prefix(end + 2 + strspn(end + 2, NAME_LETTERS), "::"))
        g_string_erase(text, 0, end + 2 - text->str);
}

/* A function whose own name is long says enough without its class. */
static void drop_class(GString *text) {
    enum { TELLING_LENGTH = 20 };
    size_t indent = strspn(text->str, " ");
    const char *end = text->str + indent + strspn(text->str + indent, NAME_LETTERS);
    if (g_str_has_prefix(end, "::") && strspn(end + 2, NAME_LETTERS) >= TELLING_LENGTH)
        g_string_erase(text, (gssize)indent, end + 2 - text->str - (gssize)indent);
}

/* Of a call path that is cut already. */
static void drop_caller(GString *text) {
    static const char start[] = "… > ";
    const char *end =
        g_str_has_prefix(text->str, start) ? strstr(text->str + strlen(start), " > ") : NULL;
    if (end)
        g_string_erase(text, (gssize)strlen("…"), end - text->str - (gssize)strlen("…"));
}

char *hr_shorten_name(const char *text, size_t width) {
    static void (*const steps[])(GString *) = {fold_parameters, fold_template_arguments, drop_folds,
                                               abbreviate_body, drop_namespace,          drop_class,
                                               drop_caller};
    GString *name = g_string_new(text);
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && hr_text_width(name->str) > width;) {
        size_t length = name->len;
        steps[i](name);
        i += name->len >= length;
    }
    return g_string_free(name, FALSE);
}
