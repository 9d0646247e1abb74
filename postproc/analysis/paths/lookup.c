#include "postproc/analysis/paths/lookup.h"

#include "postproc/analysis/paths/inclusive.h"
#include "postproc/analysis/paths/names.h"
#include "postproc/util/names.h"
#include "postproc/util/namesakes.h"

enum { NAMED_CHOICES = 5 };

/* Only the functions with the best fit are chosen. */
enum fit { NO_FIT, PART, LAST_PART, ANY_CASE, BRIEF_NAME, SHORT_NAME, WHOLE_NAME };

/* In lower case, without spaces, and without "()" or an underscore at the end. */
static char *loosened(const char *name) {
    GString *text = g_string_new("");
    for (; *name; name++)
        if (!g_ascii_isspace(*name))
            g_string_append_c(text, g_ascii_tolower(*name));
    if (g_str_has_suffix(text->str, "()"))
        g_string_truncate(text, text->len - 2);
    if (text->len > 1 && g_str_has_suffix(text->str, "_"))
        g_string_truncate(text, text->len - 1);
    return g_string_free(text, false);
}

static enum fit fit_of(const struct hr_routine *routine, const char *typed, const char *loose) {
    g_autofree char *name = hr_short_name(routine);
    if (strcmp(routine->name, typed) == 0 ||
        (routine->function && strcmp(routine->function->symbol, typed) == 0))
        return WHOLE_NAME;
    if (strcmp(name, typed) == 0)
        return SHORT_NAME;
    g_autofree char *brief = hr_brief_name(routine->name);
    g_autofree char *unmarked = hr_unmark_namesake(typed, routine->name);
    if (strcmp(brief, typed) == 0 || (unmarked && g_str_has_suffix(brief, unmarked)))
        return BRIEF_NAME;
    g_autofree char *whole = loosened(routine->name), *shortened = loosened(name);
    if (strcmp(whole, loose) == 0 || strcmp(shortened, loose) == 0)
        return ANY_CASE;
    if (g_str_has_suffix(shortened, loose) &&
        strchr(":.", shortened[strlen(shortened) - strlen(loose) - 1]))
        return LAST_PART;
    return strstr(whole, loose) ? PART : NO_FIT;
}

static void refuse_several(const struct hr_callees *callees, const bool *chosen, size_t count,
                           const char *typed, struct hr_error *error) {
    g_autoptr(GString) names = g_string_new("");
    for (uint32_t id = 0, named = 0; id < callees->all->len && named < NAMED_CHOICES; id++) {
        if (!chosen[id])
            continue;
        g_autofree char *name = hr_short_name(hr_callee_at(callees, id)->routine);
        g_string_append_printf(names, "%s%.60s", named++ ? ", " : "", name);
    }
    hr_fail(error, "\"%.60s\" is part of %zu names: %s%s", typed, count, names->str,
            count > NAMED_CHOICES ? ", …" : "");
}

bool *hr_find_callees(const struct hr_run_model *run, const char *typed, struct hr_error *error) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    const struct hr_callee_time *times = hr_callee_times_of(run);
    size_t count = tree->callees.all->len, matches = 0;
    g_autofree char *name = g_strstrip(g_strdup(typed)), *loose = loosened(typed);
    g_autofree enum fit *fits = g_new0(enum fit, count);
    enum fit best = NO_FIT;
    for (uint32_t id = 0; *loose && id < count; id++) {
        if (times[id].paths > 0)
            fits[id] = fit_of(hr_callee_at(&tree->callees, id)->routine, name, loose);
        best = MAX(best, fits[id]);
    }
    g_autofree bool *chosen = g_new0(bool, count);
    for (size_t id = 0; best != NO_FIT && id < count; id++)
        matches += chosen[id] = fits[id] == best;
    if (tree->missing)
        hr_fail(error, "--function needs call paths, but %s", tree->missing);
    else if (best == NO_FIT)
        hr_fail(error,
                "no call path has a function \"%.100s\"; `--view functions --all` lists them",
                name);
    else if (best == PART && matches > 1)
        refuse_several(&tree->callees, chosen, matches, name, error);
    else
        return g_steal_pointer(&chosen);
    return NULL;
}
