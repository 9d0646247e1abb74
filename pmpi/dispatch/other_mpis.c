#include "pmpi/dispatch/other_mpis.h"

#include "pmpi/dispatch/names.h"

#include <dlfcn.h>
#include <string.h>

static const void *served;
static bool is_private;
static unsigned long long seen_loads;

void hr_note_served_mpi(const void *landmark) {
    HR_STORE(served, landmark);
    HR_STORE(seen_loads, 0);
}

/* Until one is served, any true MPI may become that one. */
static bool is_of_other_mpi(const void *address) {
    const void *landmark = hr_symbol_beside(HR_MPI_LANDMARK, address);
    return !landmark || (HR_LOAD(served) ? landmark != HR_LOAD(served) : !hr_may_measure());
}

static bool is_second_mpi(const void *address) {
    const void *landmark = HR_LOAD(served) ? hr_symbol_beside(HR_MPI_LANDMARK, address) : NULL;
    return landmark && landmark != HR_LOAD(served);
}

struct order {
    const void *one, *other;
    bool is_one_first;
};

static int find_first(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct order *order = argument;
    if (hr_segment_at(module, (uintptr_t)order->other - module->dlpi_addr))
        return 1;
    order->is_one_first = hr_segment_at(module, (uintptr_t)order->one - module->dlpi_addr);
    return order->is_one_first;
}

static bool is_loaded_before(const void *one, const void *other) {
    struct order order = {one, other, false};
    hr_each_module(find_first, &order);
    return order.is_one_first;
}

void *hr_function_of_other_mpi(const char *name, const void *caller) {
    void *own = hr_symbol_beside(name, caller);
    /* What stands before us is another tool, which calls us to pass its call on. */
    if (!own || !is_of_other_mpi(own) || is_loaded_before(own, hr_own_image().section))
        return NULL;
    /* The served library may be a layer over another. */
    if (HR_LOAD(served) && own == hr_symbol_beside(name, HR_LOAD(served)))
        return NULL;
    /* The global scope comes first, but only as it was when the caller was loaded. */
    void *global = hr_global_symbol(name, NULL);
    if (!global || (is_loaded_before(caller, global) && is_loaded_before(own, global)))
        return own;
    return is_second_mpi(global) ? global : NULL;
}

void *hr_function_of_served_mpi(const char *name, const void *caller) {
    void *found = hr_symbol_for_caller(name, caller);
    /* Open MPI enters the global scope when it loads its components. */
    void *beside = found && is_second_mpi(found) ? hr_symbol_beside(name, HR_LOAD(served)) : NULL;
    return beside ? beside : found;
}

/* In a build with AddressSanitizer, some relocations lie in what it takes for padding. */
static __attribute__((no_sanitize_address)) void
rebind_each(const struct dl_phdr_info *module, const struct hr_dynamic *dynamic, bool are_calls) {
    const ElfW(Rela) *all = are_calls ? dynamic->calls : dynamic->relocations;
    size_t end = are_calls ? dynamic->call_count : dynamic->relocation_count;
    for (size_t i = are_calls ? 0 : dynamic->relative_count; i < end; i++) {
        const char *name = dynamic->names + dynamic->symbols[ELF64_R_SYM(all[i].r_info)].st_name;
        if (strncmp(name + (*name == 'P'), "MPI", strlen("MPI")) != 0 || hr_entry_named(name) < 0 ||
            all[i].r_offset % sizeof(void *) != 0)
            continue;
        const void *target = *(void **)(module->dlpi_addr + all[i].r_offset);
        /* A lazy reference that is not bound yet points into its own module. */
        bool leads_to_us =
            hr_is_own_code(target) ||
            (are_calls && hr_segment_at(module, (uintptr_t)target - module->dlpi_addr));
        void *own = leads_to_us ? hr_function_of_other_mpi(name, dynamic->symbols) : NULL;
        if (own)
            hr_rebind(module, all[i].r_offset, own);
    }
}

struct survey {
    unsigned long long loads;
    size_t modules;
    bool has_other_mpi;
};

static int survey_module(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct survey *survey = argument;
    survey->loads = module->dlpi_adds;
    if (survey->loads == HR_LOAD(seen_loads))
        return 1;
    survey->modules++;
    const void *inside = hr_image_of(module).section;
    static const char *const in_any_stand_in[] = {"MPI_Init", "MPI_Comm_rank"};
    for (size_t i = 0; i < HR_LENGTH(in_any_stand_in); i++)
        if (hr_defines(module, in_any_stand_in[i]) &&
            hr_function_of_other_mpi(in_any_stand_in[i], inside))
            survey->has_other_mpi = true;
    return 0;
}

static int rebind_module(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct survey *survey = argument;
    struct hr_dynamic dynamic = hr_dynamic_of(module);
    if (*module->dlpi_name && dynamic.symbols) {
        rebind_each(module, &dynamic, true);
        rebind_each(module, &dynamic, false);
    }
    return --survey->modules == 0;
}

void hr_keep_mpis_apart(void) {
    struct survey survey = {0};
    hr_each_module(survey_module, &survey);
    if (!survey.modules)
        return;
    if (!hr_global_symbol("MPI_Init", NULL))
        HR_STORE(is_private, true);
    if (survey.has_other_mpi) {
        /* This waits for another thread's dlopen, which may be relocating one of those counted. */
        dladdr(&served, &(Dl_info){0});
        hr_each_module(rebind_module, &survey);
    }
    HR_STORE(seen_loads, survey.loads);
}

static void keep_mpis_apart(void *unused) {
    (void)unused;
    hr_keep_mpis_apart();
}

HR_BEFORE_SANITIZERS void hr_before_entering_library(void) {
    if (HR_LOAD(is_private))
        hr_call_uninterrupted(keep_mpis_apart, NULL);
}

/* Every library's _init calls this if it exists, between its relocation and its constructors. It is
 * meant for gprof, and a program that is built for that has its own. */
HR_EXPORT void __gmon_start__(void);
HR_BEFORE_SANITIZERS void __gmon_start__(void) { hr_before_entering_library(); }
