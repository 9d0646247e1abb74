#include "postproc/symbols/source_fit.h"

#include "postproc/symbols/languages.h"

/* Of so many lines with code, one may seem to have none. Where there are columns, as gcc and clang
 * give them, none may: those tables are exact, and an edit may touch a single line. */
enum { LINES_FOR_A_STRAY_MARK = 50 };

static bool is_in_word(char letter) { return g_ascii_isalnum(letter) || letter == '_'; }

/* `solve` of `grid::solve<double>(int)`. NULL for what the source does not spell so: operators,
 * lambdas, OpenMP bodies and the like. */
static char *identifier_of(const char *name) {
    const char *start = name, *end = name;
    if (strcmp(name, "MAIN") == 0)
        return g_strdup("program");
    for (; is_in_word(*end) || *end == ':' || *end == '.'; end++)
        if (!is_in_word(*end))
            start = end + 1;
    bool is_plain = end > start && strchr("(<", *end) && !strpbrk(end, "{[") &&
                    !strstr(end, ">::") && !strstr(end, ")::") &&
                    !g_str_has_prefix(start, "operator");
    return is_plain ? g_strndup(start, (size_t)(end - start)) : NULL;
}

static bool has_word(const char *text, const char *word) {
    for (const char *at = text; (at = strcasestr(at, word)); at++)
        if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
            return true;
    return false;
}

/* Of Fortran, in free or in fixed form. */
static bool is_continuation(const struct hr_source_text *text, int line) {
    g_autofree char *own = hr_source_text_line(text, line);
    g_autofree char *before = hr_source_text_line(text, line - 1);
    before[strcspn(before, "!")] = '\0';
    return g_str_has_suffix(g_strchomp(before), "&") || (strspn(own, " ") == 5 && own[5]);
}

/* 1 if the function's name is on its line, -1 if it is only elsewhere, and 0 if there is no
 * telling: a macro may make up the function, and in Python its decorators come first. */
static int fit_of(const struct hr_source_text *text, const char *name, int line) {
    g_autofree char *identifier = line > 0 ? identifier_of(name) : NULL;
    if (!identifier)
        return 0;
    if (line > hr_source_line_count(text))
        return -1;
    g_autofree char *own = g_strchug(hr_source_text_line(text, line));
    if (has_word(own, identifier))
        return 1;
    if (*own == '@' || *own == '{' || (g_ascii_isupper(own[0]) && g_ascii_isupper(own[1])) ||
        is_continuation(text, line))
        return 0;
    return has_word(text->bytes, identifier) ? -1 : 0;
}

/* A script is read when it starts, or later. */
static bool is_newer_than_code(const struct hr_profile *profile, uint64_t id,
                               const struct hr_source_text *text) {
    bool is_compiled = false;
    HR_EACH(source, profile, sources)
        is_compiled |= source->module == id;
    HR_EACH(module, profile, modules)
        if (is_compiled && module->module == id && module->file_time_ns > 0)
            return text->modified_ns > module->file_time_ns;
    return profile->run.count == 0 ||
           1e-9 * (double)text->modified_ns > profile->run.rows->start_unix_s;
}

/* Fortran's directives, such as !$omp and !DIR$, look like comments but for their dollar sign. */
static bool can_hold_code(const char *line, enum hr_language language) {
    const char *start = line + strspn(line, " \t\f");
    if (language != HR_FIXED_FORTRAN && language != HR_FREE_FORTRAN)
        return *start && !(language == HR_C_FAMILY && g_str_has_prefix(start, "//"));
    bool is_comment = *start == '!' || (language == HR_FIXED_FORTRAN && *line &&
                                        strchr("cC*", *line) && !is_in_word(line[1]));
    return *start && (!is_comment || strchr(start, '$'));
}

/* Compilers count the columns of a pragma in their own ways. */
static bool may_be_directive(const struct hr_source_text *text, int line, const char *own) {
    g_autofree char *before = g_strchomp(hr_source_text_line(text, line - 1));
    return own[strspn(own, " \t")] == '#' || g_str_has_suffix(before, "\\");
}

/* A mark is at the start of a token. clang puts a few at the end of one, as for `= default`. */
static bool is_edge_of_token(const char *line, size_t length, size_t column) {
    const char *at = column <= length ? line + column - 1 : NULL;
    return at && !g_ascii_isspace(*at) &&
           !(at > line && is_in_word(at[-1]) && is_in_word(at[0]) && is_in_word(at[1]));
}

/* Takes the marks of one line. */
static bool line_fits(const struct hr_source_text *text, enum hr_language language,
                      const struct hr_code_mark *first, const struct hr_code_mark *end) {
    g_autofree char *own = hr_source_text_line(text, first->line);
    if (!can_hold_code(own, language))
        return false;
    if (language != HR_C_FAMILY || may_be_directive(text, first->line, own))
        return true;
    size_t length = strlen(own);
    for (const struct hr_code_mark *mark = first; mark < end; mark++)
        if (mark->column > 0 && !is_edge_of_token(own, length, (size_t)mark->column))
            return false;
    return true;
}

static int compare_marks(const void *left, const void *right) {
    const struct hr_code_mark *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

static bool marks_fit(const struct hr_source_text *text, enum hr_language language, GArray *marks) {
    g_array_sort(marks, compare_marks);
    const struct hr_code_mark *all = (void *)marks->data;
    size_t lines = 0, misfits = 0;
    bool has_columns = false;
    for (guint begin = 0, end = 0; begin < marks->len; begin = end) {
        for (; end < marks->len && all[end].line == all[begin].line; end++)
            has_columns |= all[end].column > 0 && language == HR_C_FAMILY;
        /* Compilers put some code of their own on a file's first or last line, whatever that holds.
         */
        if (all[begin].line <= 1 || all[begin].line == hr_source_line_count(text))
            continue;
        lines++;
        misfits += !line_fits(text, language, all + begin, all + end);
    }
    return misfits <= (has_columns ? 0 : lines / LINES_FOR_A_STRAY_MARK);
}

static GArray *marks_of_locations(const struct hr_profile *profile, uint64_t module,
                                  const char *file) {
    GArray *marks = g_array_new(false, false, sizeof(struct hr_code_mark));
    HR_EACH(location, profile, locations)
        if (location->module == module && location->line > 0 && strcmp(location->file, file) == 0)
            g_array_append_vals(marks, &(struct hr_code_mark){location->line, 0}, 1);
    return marks;
}

/* Times miss an edit that came before a mere copy of the binary, as a job script makes. So the text
 * must also have the functions and the code where the compiler says that they are. */
enum hr_source_evidence hr_judge_source(const struct hr_profile *profile, uint64_t module,
                                        const char *file, const struct hr_source_text *text,
                                        GArray *marks, bool *confirmed) {
    *confirmed = false;
    if (is_newer_than_code(profile, module, text))
        return HR_SOURCE_NEWER;
    int votes[3] = {0}; /* By 1 + fit. */
    HR_EACH(function, profile, functions)
        if (function->module == module && strcmp(function->file, file) == 0)
            votes[1 + fit_of(text, function->name, function->line)]++;
    HR_EACH(function, profile, inlined_functions)
        if (function->module == module && strcmp(function->file, file) == 0)
            votes[1 + fit_of(text, function->name, function->line)]++;
    g_autoptr(GArray) known =
        marks ? g_array_ref(marks) : marks_of_locations(profile, module, file);
    if (4 * votes[0] > votes[2] || !marks_fit(text, hr_language_of(file), known))
        return HR_SOURCE_MISFIT;
    *confirmed = votes[2] > 0;
    return HR_SOURCE_AS_FOUND;
}
