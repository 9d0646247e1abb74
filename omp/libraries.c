#include "omp/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

/* Functions that we do not wrap, by which a runtime of each family is found. */
static const char *const landmark_names[HR_OMP_FAMILIES] = {"omp_get_thread_num",
                                                            "__kmpc_fork_call"};

enum { MAX_LIBRARIES = 64, MAX_CALLERS = 1024 };

static const char *const entry_names[] = {
#define HR_REGION(name, arity) #name,
#define HR_TASK(name, arity) #name,
#define HR_BARRIER(name) #name,
#define HR_GNU_WAIT(name, arity, state) #name,
#define HR_LLVM_WAIT(name, arity, state) #name,
#define HR_LOCK_TEST(name) #name,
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
    uint64_t unloads;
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
    for (size_t i = 0; i < HR_LENGTH(entry_names); i++) {
        /* Another tool may stand between us and a runtime in the global scope. */
        void *next = is_linked ? hr_next_symbol(entry_names[i]) : NULL;
        library->entries[i] = next ? next : hr_symbol_beside(entry_names[i], landmark);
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

static const struct hr_omp_library *library_of_module(enum hr_omp_family family,
                                                      const void *address) {
    uint64_t unloads = HR_LOAD(hr_unload_calls);
    for (size_t i = (size_t)hr_min((int64_t)HR_LOAD(caller_count), MAX_CALLERS); i-- > 0;) {
        const struct caller *known = &callers[i];
        if (HR_ACQUIRE(known->ready) && known->unloads == unloads && known->family == family &&
            known->start <= (uintptr_t)address && (uintptr_t)address < known->end)
            return known->library;
    }
    struct caller found = {
        (uintptr_t)address, (uintptr_t)address + 1, unloads, family, NULL, false};
    dl_iterate_phdr(find_bounds, &found);
    /* The loader looks in the global scope first, and then in the module's own dependencies. */
    void *landmark = hr_symbol_beside(landmark_names[family], address);
    void *global = landmark ? hr_next_symbol(landmark_names[family]) : NULL;
    found.library = library_with(global ? global : landmark, global != NULL);
    size_t claimed = __atomic_fetch_add(&caller_count, 1, __ATOMIC_RELAXED);
    if (claimed < MAX_CALLERS) {
        callers[claimed] = found;
        HR_PUBLISH(callers[claimed].ready, true);
    }
    return found.library;
}

static void *linked_landmarks[HR_OMP_FAMILIES];

/* What is in the global scope this early comes first for every module. */
static __attribute__((constructor)) void look_for_linked_libraries(void) {
    static bool looked;
    if (looked)
        return;
    looked = true;
    for (int family = 0; family < HR_OMP_FAMILIES; family++)
        linked_landmarks[family] = hr_next_symbol(landmark_names[family]);
}

const struct hr_omp_library *hr_find_omp_library(enum hr_omp_family family, const void *caller) {
    static const struct hr_omp_library no_runtime;
    look_for_linked_libraries();
    const struct hr_omp_library *library = library_with(linked_landmarks[family], true);
    if (library) {
        HR_PUBLISH(hr_linked_omp_libraries[family], library);
        return library;
    }
    library = hr_is_own_code(caller) ? NULL : library_of_module(family, caller);
    if (!library && family == HR_COMMON_NAMES)
        library = hr_current_omp_library;
    if (!library)
        library = library_with(hr_symbol_for_caller(landmark_names[family], caller), false);
    if (family == HR_COMMON_NAMES)
        hr_current_omp_library = library;
    return library ? library : &no_runtime;
}

/* For a program that saw our entry point through a weak reference, and has no OpenMP. */
static uintptr_t no_such_function(void) { return 0; }

void *hr_find_omp_entry(enum hr_omp_entry entry, const void *caller) {
    void *found = hr_symbol_for_caller(entry_names[entry], caller);
    return found ? found : (void *)no_such_function;
}
