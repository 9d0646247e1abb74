#include "omp/libraries.h"

#include <dlfcn.h>
#include <errno.h>

/* Functions that we do not wrap, by which a runtime of each family is found. */
static const char *const landmark_names[HR_OMP_FAMILIES] = {"omp_get_thread_num",
                                                            "__kmpc_fork_call"};

enum { MAX_LIBRARIES = 64, MAX_CALLERS = 1024 };

static const struct {
    const char *name, *version;
} entry_symbols[] = {
#define HR_REGION(name, arity) {#name, NULL},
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
static const void *landmarks[MAX_LIBRARIES];
static size_t library_count;

static struct caller {
    uintptr_t start, end;
    uint64_t generation;
    enum hr_omp_family family;
    const struct hr_omp_library *library; /* NULL if the module does not depend on a runtime. */
    bool ready;
} callers[MAX_CALLERS];
static size_t caller_count;

static void fill(struct hr_omp_library *library, void *landmark, bool is_linked) {
    /* Its entry points are kept, so it must stay loaded. */
    Dl_info file;
    if (!is_linked && dladdr(landmark, &file))
        dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    library->is_gnu = !hr_symbol_beside(landmark_names[HR_LLVM_NAMES], landmark);
    library->thread_number = (int (*)(void))hr_symbol_beside("omp_get_thread_num", landmark);
    library->team_size = (int (*)(void))hr_symbol_beside("omp_get_num_threads", landmark);
    library->most_threads = (int (*)(void))hr_symbol_beside("omp_get_max_threads", landmark);
    library->level = (int (*)(void))hr_symbol_beside("omp_get_level", landmark);
    library->is_gnu &= library->team_size && library->most_threads && library->level;
    for (size_t i = 0; i < HR_LENGTH(entry_symbols); i++) {
        const char *name = entry_symbols[i].name, *version = entry_symbols[i].version;
        /* Another tool may stand between us and a runtime in the global scope. */
        void *next = is_linked ? hr_next_version(name, version) : NULL;
        library->entries[i] = next ? next : hr_version_beside(name, version, landmark);
    }
}

static const struct hr_omp_library *library_with(void *landmark, bool is_linked) {
    if (!landmark)
        return NULL;
    for (size_t i = 0; i < MAX_LIBRARIES; i++)
        if (HR_ACQUIRE(landmarks[i]) == landmark)
            return &libraries[i];
    size_t claimed = __atomic_fetch_add(&library_count, 1, __ATOMIC_RELAXED);
    struct hr_omp_library *library =
        claimed < MAX_LIBRARIES ? &libraries[claimed] : hr_allocate(sizeof *library);
    if (library)
        fill(library, landmark, is_linked);
    if (claimed < MAX_LIBRARIES)
        HR_PUBLISH(landmarks[claimed], landmark);
    return library;
}

static int find_bounds(struct dl_phdr_info *module, size_t size, void *wanted) {
    (void)size;
    struct caller *caller = wanted;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && caller->start - start < segment->p_memsz) {
            caller->start = start;
            caller->end = start + segment->p_memsz;
            return 1;
        }
    }
    return 0;
}

/* What is known of a caller holds until a module is unloaded, or another runtime is found. */
static uint64_t generation(void) { return HR_LOAD(hr_unload_calls) + HR_LOAD(library_count); }

static const struct caller *known_caller(enum hr_omp_family family, const void *address) {
    static const struct caller tail_call;
    if (hr_is_own_code(address))
        return &tail_call;
    uint64_t present = generation();
    for (size_t i = (size_t)hr_min((int64_t)HR_LOAD(caller_count), MAX_CALLERS); i-- > 0;) {
        const struct caller *known = &callers[i];
        if (HR_ACQUIRE(known->ready) && known->generation == present && known->family == family &&
            known->start <= (uintptr_t)address && (uintptr_t)address < known->end)
            return known;
    }
    return NULL;
}

static int count_runtime(struct dl_phdr_info *module, size_t size, void *count) {
    (void)size;
    *(int *)count += hr_defines(module, landmark_names[HR_COMMON_NAMES]);
    return 0;
}

/* This needs no dlsym, which would wait for a constructor that may be waiting for this thread. */
static const struct hr_omp_library *only_library(void) {
    int runtimes = 0;
    if (HR_ACQUIRE(landmarks[0]))
        hr_each_module(count_runtime, &runtimes);
    return runtimes == 1 ? &libraries[0] : NULL;
}

static const struct hr_omp_library *library_of_module(enum hr_omp_family family,
                                                      const void *address) {
    struct caller found = {
        (uintptr_t)address, (uintptr_t)address + 1, generation(), family, only_library(), false};
    hr_each_module(find_bounds, &found);
    if (!found.library) {
        /* The loader looks in the global scope first, and then in the module's own dependencies. */
        void *landmark = hr_symbol_beside(landmark_names[family], address);
        void *global = landmark ? hr_next_symbol(landmark_names[family]) : NULL;
        found.library = library_with(global ? global : landmark, global != NULL);
    }
    size_t claimed = __atomic_fetch_add(&caller_count, 1, __ATOMIC_RELAXED);
    if (claimed < MAX_CALLERS) {
        callers[claimed] = found;
        HR_PUBLISH(callers[claimed].ready, true);
    }
    return found.library;
}

/* What is in the global scope this early comes first for every module. */
static __attribute__((constructor)) void look_for_linked_libraries(void) {
    static bool looked;
    if (HR_LOAD(looked))
        return;
    HR_STORE(looked, true);
    int saved = errno;
    for (int family = 0; family < HR_OMP_FAMILIES; family++)
        HR_PUBLISH(hr_linked_omp_libraries[family],
                   library_with(hr_next_symbol(landmark_names[family]), true));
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
    if (!library && !known_caller(family, search->caller))
        library = or_current(library_of_module(family, search->caller), family);
    if (!library)
        library = only_library();
    if (!library)
        library = library_with(hr_symbol_for_caller(landmark_names[family], search->caller), false);
    search->found = library;
}

const struct hr_omp_library *hr_find_omp_library(enum hr_omp_family family, const void *caller) {
    static const struct hr_omp_library no_runtime;
    const struct caller *known = known_caller(family, caller);
    struct library_search search = {family, caller,
                                    known ? or_current(known->library, family) : NULL};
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
