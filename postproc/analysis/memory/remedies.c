#include "postproc/analysis/memory/remedies.h"

enum allocator { GLIBC, JEMALLOC, TCMALLOC, OTHER };

static enum allocator allocator_of(const struct hr_run_model *run) {
    if (run->profile.memory.count == 0)
        return OTHER;
    const struct hr_memory *row = run->profile.memory.rows;
    const struct hr_routine *routine =
        hr_routine_at(hr_catalogue_of(run), row->malloc_module, row->malloc_offset);
    const char *library = routine->library->name;
    /* A program that is not position-independent stands in for malloc with a stub. */
    if (g_str_has_prefix(library, "libc.so") || g_str_has_prefix(library, "libc-2.") ||
        g_str_has_suffix(routine->name, "@plt"))
        return GLIBC;
    if (g_str_has_prefix(library, "libjemalloc"))
        return JEMALLOC;
    return g_str_has_prefix(library, "libtcmalloc") ? TCMALLOC : OTHER;
}

bool hr_uses_glibc_malloc(const struct hr_run_model *run) { return allocator_of(run) == GLIBC; }

static bool is_set(const struct hr_run_model *run, const char *assignment) {
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    return g_strcmp0(hr_run_setting(run, parts[0]), parts[1]) == 0;
}

static bool workers_allocate(const struct hr_run_model *run) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    for (size_t i = 0; i < run->thread_count; i++)
        if (run->threads[i].slot > 0 && faults->thread_s[HR_MAPPING][i] > 0)
            return true;
    return false;
}

/* The heaps of glibc's other arenas hold 64 MiB each. It unmaps an empty one unless the pad is that
 * large, and it maps a larger block on its own whatever else is set. */
char *hr_keeping_settings(const struct hr_run_model *run) {
    enum allocator allocator = allocator_of(run);
    const char *settings[] = {
        allocator == GLIBC ? "MALLOC_MMAP_MAX_=0" : NULL,
        allocator == GLIBC ? "MALLOC_TRIM_THRESHOLD_=-1" : NULL,
        allocator != GLIBC                            ? NULL
        : hr_page_faults_of(run)->workers_unmap_s > 0 ? "MALLOC_ARENA_MAX=1"
        : workers_allocate(run)                       ? "MALLOC_TOP_PAD_=67108864"
                                                      : NULL,
        allocator == JEMALLOC ? "MALLOC_CONF=dirty_decay_ms:-1,oversize_threshold:0" : NULL,
        allocator == TCMALLOC ? "TCMALLOC_RELEASE_RATE=0" : NULL};
    GString *text = g_string_new("");
    bool is_new = false;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (settings[i]) {
            g_string_append_printf(text, "%s%s", text->len ? " " : "", settings[i]);
            is_new |= !is_set(run, settings[i]);
        }
    return g_string_free(text, !is_new);
}

const char *hr_huge_page_setting(const struct hr_run_model *run) {
    const char *tunables = hr_run_setting(run, "GLIBC_TUNABLES");
    bool on_request = run->profile.machines.count > 0 &&
                      g_str_equal(run->profile.machines.rows[0].huge_pages, "madvise");
    return on_request && allocator_of(run) == GLIBC && !(tunables && strstr(tunables, "hugetlb"))
               ? "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"
               : NULL;
}

const char *hr_reuse_advice(const char *file) {
    static const struct {
        const char *endings, *advice;
    } languages[] = {
        {"\\.py$", "make the arrays once and fill them with out= or in place"},
        {"\\.(f|for|f\\d\\d)$",
         "allocate the array once, in a module or with save, and avoid automatic and temporary "
         "arrays there"},
        {"\\.(cc|cpp|cxx|hh|hpp|hxx)$", "keep the vector or buffer from one call to the next"},
    };
    for (size_t i = 0; file && i < G_N_ELEMENTS(languages); i++)
        if (g_regex_match_simple(languages[i].endings, file, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return languages[i].advice;
    return "allocate the buffer once and reuse it";
}
