#include "postproc/analysis/paths/callees.h"

static const struct {
    const char *name;
    enum hr_category category;
} markers[HR_CALLEE_KIND_COUNT] = {
    [HR_CALLEE_ALL] = {"[all]", HR_CATEGORY_OTHER},
    [HR_CALLEE_CUT] = {"[unknown callers]", HR_CATEGORY_OTHER},
    [HR_CALLEE_RARE] = {"[rare calls]", HR_CATEGORY_OTHER},
    [HR_CALLEE_CYCLE] = {"[recursion]", HR_CATEGORY_OTHER},
    [HR_CALLEE_START] = {"[start and exit]", HR_CATEGORY_SYSTEM},
    [HR_CALLEE_HEADROOM] = {"[Headroom]", HR_CATEGORY_OTHER},
    [HR_CALLEE_OPENMP_RUNTIME] = {"[OpenMP runtime]", HR_CATEGORY_OPENMP},
    [HR_CALLEE_OPENMP_WAIT] = {"[OpenMP wait for threads]", HR_CATEGORY_OPENMP},
    [HR_CALLEE_OPENMP_LOCK] = {"[OpenMP wait for a lock]", HR_CATEGORY_OPENMP},
    [HR_CALLEE_OPENMP_IDLE] = {"[OpenMP wait between regions]", HR_CATEGORY_OPENMP},
};

static bool starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static enum hr_frame_role role_of(const struct hr_routine *routine) {
    static const char *const starters[] = {"libc.so",    "libc-2.",   "ld-linux", "ld-2.",
                                           "libpthread", "libstdc++", "libc++.",  NULL};
    /* By name too, for a runtime that is linked statically. */
    static const char *const openmp[] = {"GOMP_", "gomp_", "__kmp", NULL};
    const struct hr_library *library = routine->library;
    if (!library->is_program &&
        (g_str_has_prefix(library->name, "libheadroom") || strstr(library->path, "/lib/headroom/")))
        return HR_FRAME_HEADROOM;
    if (library->category == HR_CATEGORY_OPENMP || starts_with_any(routine->name, openmp))
        return HR_FRAME_OPENMP;
    return !library->is_program && starts_with_any(library->name, starters) ? HR_FRAME_STARTER
                                                                            : HR_FRAME_PLAIN;
}

/* "mpi_send" for MPI_Send, PMPI_Send, wrap_MPI_Send, pmpi_send_, ompi_send_f and mpi_send_f08_. */
static char *mpi_key(const char *name) {
    static const char *const suffixes[] = {"@plt", "_", "_", "_f", "_f08", "_f08ts"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    char *key = g_str_has_prefix(lower, "wrap_") ? lower + strlen("wrap_") : lower;
    key += *key == 'p' || *key == 'o';
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(key, suffixes[i]))
            key[strlen(key) - strlen(suffixes[i])] = '\0';
    return g_strdup(key);
}

static char *name_key(const struct hr_callees *callees, const struct hr_library *library,
                      const char *name) {
    return g_strdup_printf("%td %s", library - callees->catalogue->libraries, name);
}

static bool find(GHashTable *table, const char *key, uint32_t *id) {
    void *value = NULL;
    if (!g_hash_table_lookup_extended(table, key, NULL, &value))
        return false;
    *id = GPOINTER_TO_UINT(value);
    return true;
}

static uint32_t add(struct hr_callees *callees, const struct hr_routine *routine,
                    enum hr_callee_kind kind) {
    struct hr_callee callee = {routine, kind, role_of(routine), .shown_as = callees->all->len};
    g_array_append_val(callees->all, callee);
    return callee.shown_as;
}

static uint32_t make_up(struct hr_callees *callees, const struct hr_library *library,
                        const char *name, enum hr_category category, enum hr_callee_kind kind) {
    struct hr_routine *routine = g_new(struct hr_routine, 1);
    *routine = (struct hr_routine){.library = library,
                                   .name = g_strdup(name),
                                   .parent = "",
                                   .file = "",
                                   .size_bytes = -1,
                                   .category = category};
    g_ptr_array_add(callees->made_up, routine);
    g_ptr_array_add(callees->made_up, (char *)routine->name);
    return add(callees, routine, kind);
}

static const struct hr_library *no_library(const struct hr_callees *callees) {
    return hr_library_at(callees->catalogue, 0);
}

uint32_t hr_callee_named(struct hr_callees *callees, const struct hr_library *library,
                         const char *name) {
    g_autofree char *key = name_key(callees, library, name);
    uint32_t id = 0;
    if (!find(callees->by_name, key, &id)) {
        id = make_up(callees, library, name, hr_function_category(library->category, name),
                     HR_CALLEE_CODE);
        g_hash_table_insert(callees->by_name, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    }
    return id;
}

uint32_t hr_callee_behind_stub(struct hr_callees *callees, const struct hr_library *library,
                               const char *stub) {
    g_autofree char *name = g_strndup(stub, strlen(stub) - strlen("@plt"));
    g_autofree char *key = name_key(callees, library, name);
    uint32_t id = 0;
    return find(callees->by_name, key, &id) || find(callees->by_bare_name, name, &id)
               ? id
               : hr_callee_named(callees, library, name);
}

static const struct hr_library *mpi_library(const struct hr_callees *callees) {
    static const char *const names[] = {"libmpi.", "libmpich.", NULL};
    for (size_t i = 0; i < callees->catalogue->library_count; i++)
        if (starts_with_any(callees->catalogue->libraries[i].name, names))
            return &callees->catalogue->libraries[i];
    return no_library(callees);
}

static const struct hr_library *library_of_marker(const struct hr_callees *callees,
                                                  enum hr_category category) {
    for (size_t i = 0; category == HR_CATEGORY_OPENMP && i < callees->catalogue->library_count; i++)
        if (callees->catalogue->libraries[i].category == category)
            return &callees->catalogue->libraries[i];
    return no_library(callees);
}

uint32_t hr_mpi_callee(struct hr_callees *callees, const char *name) {
    uint32_t id = 0;
    if (find(callees->mpi_by_spelling, name, &id))
        return id;
    g_autofree char *key = mpi_key(name);
    if (!find(callees->mpi_by_name, key, &id)) {
        id = make_up(callees, mpi_library(callees), name, HR_CATEGORY_MPI, HR_CALLEE_MPI);
        g_hash_table_insert(callees->mpi_by_name, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    }
    g_hash_table_insert(callees->mpi_by_spelling, g_strdup(name), GUINT_TO_POINTER(id));
    return id;
}

static void describe(struct hr_callees *callees, struct hr_callee *callee) {
    const struct hr_routine *routine = callee->routine;
    callee->nameless = !*routine->parent && !routine->only_inlined &&
                       (!routine->function || !*routine->function->symbol);
    callee->is_stub = g_str_has_suffix(routine->name, "@plt");
    if (callee->role != HR_FRAME_HEADROOM)
        g_hash_table_insert(callees->by_bare_name, (char *)routine->name,
                            GUINT_TO_POINTER(callee->shown_as));
    if (callee->role == HR_FRAME_HEADROOM || routine->category == HR_CATEGORY_MPI ||
        callee->is_stub) {
        g_autofree char *key = mpi_key(routine->name);
        find(callees->mpi_by_name, key, &callee->shown_as);
    }
}

void hr_callees_init(struct hr_callees *callees, const struct hr_run_model *run) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    *callees = (struct hr_callees){
        .catalogue = catalogue,
        .all = g_array_new(false, false, sizeof(struct hr_callee)),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_bare_name = g_hash_table_new(g_str_hash, g_str_equal),
        .mpi_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .mpi_by_spelling = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .made_up = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < catalogue->routine_count; i++) {
        const struct hr_routine *routine = &catalogue->routines[i];
        g_hash_table_insert(callees->by_name, name_key(callees, routine->library, routine->name),
                            GUINT_TO_POINTER(add(callees, routine, HR_CALLEE_CODE)));
    }
    for (enum hr_callee_kind kind = HR_CALLEE_ALL; kind < HR_CALLEE_KIND_COUNT; kind++)
        callees->markers[kind] =
            make_up(callees, library_of_marker(callees, markers[kind].category), markers[kind].name,
                    markers[kind].category, kind);
    HR_EACH(function, &run->profile, mpi_functions)
        hr_mpi_callee(callees, function->name);
    for (size_t i = 0; i < catalogue->routine_count; i++)
        describe(callees, &g_array_index(callees->all, struct hr_callee, i));
}

void hr_callees_clear(struct hr_callees *callees) {
    g_array_unref(callees->all);
    g_hash_table_unref(callees->by_name);
    g_hash_table_unref(callees->by_bare_name);
    g_hash_table_unref(callees->mpi_by_name);
    g_hash_table_unref(callees->mpi_by_spelling);
    g_ptr_array_unref(callees->made_up);
}
