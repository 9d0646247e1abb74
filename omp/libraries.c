#include "omp/libraries.h"

#include <errno.h>

/* A function that we do not wrap, by which a runtime of each family is recognised. */
static const char *const marker_names[HR_OMP_FAMILIES] = {"omp_get_thread_num", "__kmpc_fork_call"};

/* How the names begin that show which runtime a module is bound to, the most telling first. */
static const char *const name_prefixes[HR_OMP_FAMILIES][4] = {
    {"omp_get_thread_num", "omp_", "GOMP_"}, {"__kmpc_"}};

enum { MAX_LIBRARIES = HR_MOST_KEPT_LIBRARIES };

static const struct {
    const char *name, *version;
} entry_symbols[] = {
#define HR_REGION(name, arity) {#name, NULL},
#define HR_SPLIT_REGION(name, arity) {#name, NULL},
#define HR_OTHER(name) {#name, NULL},
#define HR_TASK(name, arity) {#name, NULL},
#define HR_BARRIER(name) {#name, NULL},
#define HR_GNU_WAIT(name, arity, state) {#name, NULL},
#define HR_LLVM_WAIT(name, arity, state) {#name, NULL},
#define HR_LOCK_WAIT(name) {#name, HR_GNU_LOCKS},
#define HR_LOCK_TEST(name) {#name, HR_GNU_LOCKS}, {#name, HR_LLVM_LOCKS},
#include "omp/entry_points.def"
};

const struct hr_omp_library *hr_linked_omp_libraries[HR_OMP_FAMILIES];
HR_THREAD_LOCAL const struct hr_omp_library *hr_current_omp_library;

/* Threads claim entries and publish them without a lock, since the loader's own lock may be held by
 * a thread that waits for this one. Two threads may add the same thing, which does no harm. */
static struct hr_omp_library libraries[MAX_LIBRARIES];
static const void *markers[MAX_LIBRARIES]; /* Set once the library beside it is filled in. */
static size_t library_count;

/* A cache of which library each module calls, by the module's number. An entry is one word, so
 * threads need no lock. Its low bits hold the library's index or HAS_NO_RUNTIME, and the others the
 * generation in which that was found. */
enum { INDEX_BITS = 8, INDEX_MASK = (1 << INDEX_BITS) - 1, HAS_NO_RUNTIME = INDEX_MASK };
static uint64_t callers[HR_OMP_FAMILIES][HR_MAX_MODULES + 1];

static void find_functions(struct hr_omp_library *library, void *marker, bool is_global) {
    hr_keep_loaded(marker);
    library->is_gnu = !hr_symbol_beside(marker_names[HR_LLVM_NAMES], marker);
    library->thread_number = (int (*)(void))hr_symbol_beside("omp_get_thread_num", marker);
    library->team_size = (int (*)(void))hr_symbol_beside("omp_get_num_threads", marker);
    library->max_threads = (int (*)(void))hr_symbol_beside("omp_get_max_threads", marker);
    library->level = (int (*)(void))hr_symbol_beside("omp_get_level", marker);
    library->device_count = (int (*)(void))hr_symbol_beside("omp_get_num_devices", marker);
    library->is_gnu &= library->team_size && library->max_threads && library->level;
    for (size_t i = 0; i < HR_LENGTH(entry_symbols); i++) {
        const char *name = entry_symbols[i].name, *version = entry_symbols[i].version;
        /* Another tool may stand between us and a runtime in the global scope. */
        void *next = is_global ? hr_global_symbol(name, version) : NULL;
        library->entries[i] = next ? next : hr_version_beside(name, version, marker);
    }
}

static const struct hr_omp_library *library_with(enum hr_omp_family family, void *marker) {
    if (!marker)
        return NULL;
    for (size_t i = 0; i < MAX_LIBRARIES; i++)
        if (HR_ACQUIRE(markers[i]) == marker)
            return &libraries[i];
    size_t claimed = __atomic_fetch_add(&library_count, 1, __ATOMIC_RELAXED);
    struct hr_omp_library *library =
        claimed < MAX_LIBRARIES ? &libraries[claimed] : hr_allocate(sizeof *library);
    if (library)
        find_functions(library, marker, marker == hr_global_symbol(marker_names[family], NULL));
    if (claimed < MAX_LIBRARIES)
        HR_PUBLISH(markers[claimed], marker);
    return library;
}

/* What is known of a caller holds until a module is unloaded. */
static uint64_t generation(void) { return 1 + HR_LOAD(hr_module_unloads); }

/* Whether the caller's library is known. It is NULL for a module that depends on no runtime, and
 * for a tail call, which comes from our own code. */
static bool cached_library(enum hr_omp_family family, const void *address,
                           const struct hr_omp_library **library) {
    static HR_THREAD_LOCAL const struct hr_loaded_module *latest;
    *library = NULL;
    if (hr_is_own_code(address))
        return true;
    if (!latest || !hr_module_holds(latest, (uintptr_t)address))
        latest = hr_module_at((uintptr_t)address);
    uint64_t known = latest ? HR_ACQUIRE(callers[family][hr_module_number(latest)]) : 0;
    if (known >> INDEX_BITS != generation() || hr_modules_unloading())
        return false;
    if ((known & INDEX_MASK) != HAS_NO_RUNTIME)
        *library = &libraries[known & INDEX_MASK];
    return true;
}

/* The runtime that the module at `address` would call without us, or NULL if it has none. */
static void *marker_for_module(enum hr_omp_family family, const void *address) {
    const char *name = marker_names[family];
    /* A binding stays, even if another runtime has joined the global scope since. */
    for (const char *const *prefix = name_prefixes[family]; *prefix; prefix++) {
        void *bound = hr_symbol_in_bound_library(name, *prefix, address);
        if (bound)
            return bound;
    }
    /* The loader looks in the global scope first, and then in the module's own dependencies. */
    void *own = hr_symbol_beside(name, address);
    void *global = own ? hr_global_symbol(name, NULL) : NULL;
    return global ? global : own;
}

static const struct hr_omp_library *library_of_module(enum hr_omp_family family,
                                                      const void *address) {
    uint16_t module = hr_module_number(hr_current_module_at((uintptr_t)address));
    uint64_t found_in = generation();
    const struct hr_omp_library *library = library_with(family, marker_for_module(family, address));
    uintptr_t index = ((uintptr_t)library - (uintptr_t)libraries) / sizeof *libraries;
    if (!library || index < MAX_LIBRARIES)
        HR_PUBLISH(callers[family][module],
                   found_in << INDEX_BITS | (library ? index : HAS_NO_RUNTIME));
    return library;
}

/* A runtime that is in the global scope at start-up serves every module. */
static __attribute__((constructor)) void look_for_linked_libraries(void) {
    static bool looked;
    if (HR_LOAD(looked))
        return;
    HR_STORE(looked, true);
    int saved = errno;
    for (int family = 0; family < HR_OMP_FAMILIES; family++)
        HR_PUBLISH(hr_linked_omp_libraries[family],
                   library_with(family, hr_global_symbol(marker_names[family], NULL)));
    errno = saved;
}

/* The caller of a tail call may be a module that has no runtime. */
static const struct hr_omp_library *or_current(const struct hr_omp_library *library,
                                               enum hr_omp_family family) {
    return library || family != HR_COMMON_NAMES ? library : hr_current_omp_library;
}

struct library_search {
    enum hr_omp_family family;
    const void *caller;
    const struct hr_omp_library *found;
};

static void search_library(void *request) {
    struct library_search *search = request;
    enum hr_omp_family family = search->family;
    look_for_linked_libraries();
    const struct hr_omp_library *library = HR_ACQUIRE(hr_linked_omp_libraries[family]);
    if (!library && !cached_library(family, search->caller, &library))
        library = or_current(library_of_module(family, search->caller), family);
    if (!library)
        library = library_with(family, hr_symbol_for_caller(marker_names[family], search->caller));
    search->found = library;
}

const struct hr_omp_library *hr_find_omp_library(enum hr_omp_family family, const void *caller) {
    static const struct hr_omp_library no_runtime;
    struct library_search search = {family, caller, NULL};
    if (cached_library(family, caller, &search.found))
        search.found = or_current(search.found, family);
    if (!search.found)
        hr_call_uninterrupted(search_library, &search);
    if (family == HR_COMMON_NAMES)
        hr_current_omp_library = search.found;
    return search.found ? search.found : &no_runtime;
}

/* For a library that was loaded later, saw our entry point through a weak reference, and has no
 * OpenMP. */
static uintptr_t no_such_function(void) { return 0; }

struct entry_search {
    const char *name;
    const void *caller;
    void *found;
};

static void search_entry(void *request) {
    struct entry_search *search = request;
    search->found = hr_symbol_for_caller(search->name, search->caller);
}

void *hr_find_omp_entry(enum hr_omp_entry entry, const void *caller) {
    struct entry_search search = {entry_symbols[entry].name, caller, NULL};
    hr_call_uninterrupted(search_entry, &search);
    return search.found ? search.found : (void *)no_such_function;
}
