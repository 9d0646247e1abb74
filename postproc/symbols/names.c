#include "postproc/symbols/names.h"

#include <glib.h>

/* From libiberty, which conda's gcc has without its demangle.h. */
enum { DMGL_NO_OPTS = 0, DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_RET_DROP = 1 << 6 };
char *cplus_demangle_v3(const char *mangled, int options);
char *rust_demangle(const char *mangled, int options);

#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789_"

/* flang: _QMmodulePprocedure, with a capital before each scope. */
static char *flang_name(const char *symbol) {
    if (strcmp(symbol, "_QQmain") == 0)
        return g_strdup("MAIN");
    if (!g_str_has_prefix(symbol, "_Q") || !symbol[2])
        return NULL;
    g_autoptr(GString) name = g_string_new("");
    for (const char *scope = symbol + 2; *scope;) {
        if (!strchr("MSFP", *scope++))
            return NULL;
        size_t length = strspn(scope, LOWER_CASE_NAME);
        if (length > 0)
            g_string_append_printf(name, "%s%.*s", name->len ? "::" : "", (int)length, scope);
        scope += length;
    }
    return g_strdup(name->str);
}

static char *fortran_name(const char *symbol, bool is_fortran) {
    if (strcmp(symbol, "MAIN__") == 0)
        return g_strdup("MAIN");
    g_autoptr(GString) name = g_string_new(symbol);
    if (g_str_has_prefix(symbol, "__") && g_string_replace(name, "_MOD_", "::", 1)) /* gfortran */
        return g_strdup(name->str + 2);
    if (!g_str_has_suffix(symbol, "_") || name->len < 2)
        return flang_name(symbol);
    g_string_truncate(name, name->len - 1);
    unsigned scopes = g_string_replace(name, "_mp_", "::", 1); /* ifort and ifx */
    scopes += g_string_replace(name, "_IP_", "::", 1);
    return scopes || is_fortran ? g_strdup(name->str) : NULL;
}

/* A gfortran submodule has a dot before its _MOD_. Any other dot starts a suffix. */
static size_t length_without_suffixes(const char *symbol) {
    const char *module_end = g_str_has_prefix(symbol, "__") ? strstr(symbol, "_MOD_") : NULL;
    size_t kept = module_end ? (size_t)(module_end - symbol) : 0;
    if (*symbol == '.') /* Made up by a compiler, as in .omp.reduction.reduction_func. */
        return strlen(symbol);
    return kept + strcspn(symbol + kept, ".@");
}

/* libiberty decodes $u20$, but leaves the escapes of letters beyond ASCII, as in gr$uf6$n. */
static char *with_letters(const char *name) {
    GString *text = g_string_new("");
    while (*name) {
        char *end = NULL;
        guint64 code = g_str_has_prefix(name, "$u") ? g_ascii_strtoull(name + 2, &end, 16) : 0;
        if (code && *end == '$' && code <= G_MAXINT32 && g_unichar_isgraph((gunichar)code)) {
            g_string_append_unichar(text, (gunichar)code);
            name = end + 1;
        } else {
            g_string_append_c(text, *name++);
        }
    }
    return g_string_free(text, false);
}

/* Rust's legacy names are valid C++ names too, so they come first. They may hold dots of their own,
 * and end in a hash that changes with every build, which the demangler drops. */
static char *rust_name(const char *symbol) {
    if (!g_str_has_prefix(symbol, "_ZN") && !g_str_has_prefix(symbol, "_R"))
        return NULL;
    const char *hash = g_str_has_prefix(symbol, "_ZN") ? g_strrstr(symbol, "17h") : NULL;
    size_t kept = hash ? (size_t)(hash - symbol) : 0;
    g_autofree char *plain = g_strndup(symbol, kept + strcspn(symbol + kept, ".@"));
    g_autofree char *name = rust_demangle(plain, DMGL_NO_OPTS);
    return name ? with_letters(name) : NULL;
}

/* gcc moves the body of a coroutine to a function that takes its frame, and names that type after
 * the coroutine's symbol: the body of _Z4stepv is _Z4stepPZ4stepvE14_Z4stepv.Frame.actor. */
static char *coroutine_name(const char *symbol) {
    const char *end = g_str_has_prefix(symbol, "_Z") ? strstr(symbol, ".Frame") : NULL;
    for (const char *start = end; start && start > symbol; start--) {
        char length[24];
        g_snprintf(length, sizeof length, "%zu", (size_t)(end - start) + strlen(".Frame"));
        if ((size_t)(start - symbol) > strlen(length) &&
            g_str_has_prefix(start - strlen(length), length)) {
            g_autofree char *own = g_strndup(start, (size_t)(end - start));
            return hr_readable_name(own, false);
        }
    }
    return NULL;
}

/* gfortran moves the body of a procedure with ENTRY statements to master.0.NAME. */
static char *entries_name(const char *symbol) {
    if (!g_str_has_prefix(symbol, "master.") || !g_ascii_isdigit(symbol[strlen("master.")]))
        return NULL;
    const char *own = symbol + strlen("master.");
    own += strspn(own, "0123456789");
    int length = *own == '.' ? (int)strcspn(++own, ".") : 0;
    if (length == 0 || g_ascii_isdigit(own[length + !!own[length]]))
        return NULL; /* A compiler's copy of a C function `master`, as in master.0.isra.0. */
    return g_strdup_printf("%.*s [all entries]", length - (own[length - 1] == '_'), own);
}

char *hr_readable_name(const char *symbol, bool is_fortran) {
    g_autofree char *plain = g_strndup(symbol, length_without_suffixes(symbol));
    g_autofree char *name = coroutine_name(symbol);
    if (!name)
        name = entries_name(symbol);
    if (!name)
        name = rust_name(symbol);
    if (!name)
        name = cplus_demangle_v3(plain, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    if (!name)
        name = fortran_name(plain, is_fortran);
    return g_strconcat(name ? name : plain, g_str_has_suffix(symbol, "@plt") ? "@plt" : "", NULL);
}

char *hr_outlined_body(const char *symbol, char **parent) {
    static const struct {
        const char *marker, *kind;
    } outlines[] = {
        {"._omp_fn.", "body"},         /* gcc and gfortran */
        {"._omp_cpyfn.", "task copy"}, /* gcc and gfortran */
        {".omp_outlined", "body"},     /* clang, which puts the parent first since version 17 */
        {".omp_task_entry.", "task"},  /* clang */
        {"..omp_par", "body"},         /* flang */
        {".DIR.OMP.", "body"},         /* icx and ifx */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(outlines); i++) {
        const char *marker = strstr(symbol, outlines[i].marker);
        if (!marker)
            continue;
        *parent = g_strndup(symbol, marker - symbol);
        const char *number = marker + strcspn(marker, "0123456789");
        int digits = (int)strspn(number, "0123456789");
        return g_strdup_printf("OpenMP %s %.*s", outlines[i].kind, digits ? digits : 1,
                               digits ? number : "0");
    }
    return NULL;
}

bool hr_is_outlined_body(const char *symbol) {
    g_autofree char *parent = NULL;
    g_autofree char *label = strchr(symbol, '.') ? hr_outlined_body(symbol, &parent) : NULL;
    return label != NULL;
}
