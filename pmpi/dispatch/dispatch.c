/* Decides, at the first MPI call, where the forwarders go. */
#include "pmpi/entries.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Every MPI has it, and no tool wraps it. */
#define LANDMARK "PMPI_Get_version"

static const char *const entry_names[HR_ENTRY_COUNT] = {
#define HR_MPI_FUNCTION(id, name, kind, family) #family "_" #name, "P" #family "_" #name,
#include "mpi_functions.def"
#undef HR_MPI_FUNCTION
};

void *hr_mpi_slots[HR_ENTRY_COUNT];

/* For a library that was loaded later, saw our entry point through a weak reference, and has no
 * MPI. */
static int no_such_function(void) { return 1; }

static bool is_first_rank(void) {
    static const char *const names[] = {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < HR_LENGTH(names); i++) {
        const char *rank = getenv(names[i]);
        if (rank)
            return strcmp(rank, "0") == 0;
    }
    return true;
}

static void report_mismatch(const void *landmark) {
    /* MPICH's limit, which is the largest. */
    static char version[8192];
    int (*get_version)(char *, int *) =
        (int (*)(char *, int *))hr_symbol_beside("PMPI_Get_library_version", landmark);
    Dl_info file = {.dli_fname = "unknown"};
    int length = 0;
    if (!get_version || get_version(version, &length) != 0)
        strncpy(version, "another MPI", sizeof version);
    for (char *tab = version; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    dladdr(landmark, &file);
    hr_say("not profiling: this Headroom was built for %s (%s), but the program uses %.*s (%s)",
           HR_MPI_NAME, HR_MPI_SONAME, (int)strcspn(version, ",\n"), version, file.dli_fname);
}

static void attach_plugin(void *library) {
    static void *real[HR_ENTRY_COUNT];
    struct hr_error error;
    __typeof__(&hr_mpi_attach) attach =
        (__typeof__(attach))hr_load_plugin("mpi.so", "hr_mpi_attach", &error);
    if (!attach) {
        hr_say("not profiling: %s", error.message);
        hr_give_up();
        return;
    }
    /* Another tool may be next in the global scope. Python loads MPI outside that scope. */
    bool is_global = hr_next_symbol(LANDMARK);
    for (int entry = 0; entry < HR_ENTRY_COUNT; entry++) {
        void *next = is_global ? hr_next_symbol(entry_names[entry]) : NULL;
        next = next ? next : dlsym(library, entry_names[entry]);
        real[entry] = next ? next : (void *)no_such_function;
    }
    dlerror();
    attach(real, hr_mpi_slots);
}

static void choose_route(const void *caller) {
    static bool chosen;
    hr_begin_process();
    if (HR_LOAD(chosen))
        return;
    void *landmark = hr_may_measure() ? hr_symbol_for_caller(LANDMARK, caller) : NULL;
    /* Without one, an MPI may still be loaded later. */
    if (!landmark || __atomic_exchange_n(&chosen, true, __ATOMIC_RELAXED))
        return;
    void *ours = dlopen(HR_MPI_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (ours && dlsym(ours, LANDMARK) == landmark) {
        attach_plugin(ours);
        return;
    }
    dlerror();
    if (is_first_rank())
        report_mismatch(landmark);
    hr_give_up();
}

struct filling {
    int entry;
    const void *caller;
    void *target;
};

static void fill(void *request) {
    struct filling *filling = request;
    void **slot = &hr_mpi_slots[filling->entry];
    choose_route(filling->caller);
    void *target = HR_LOAD(*slot);
    /* Another thread may be attaching the plugin, whose choice must stand. */
    if (!target && (target = hr_symbol_for_caller(entry_names[filling->entry], filling->caller)))
        __atomic_compare_exchange_n(slot, &(void *){NULL}, target, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    filling->target = target;
}

/* Called by a forwarder whose slot is empty. */
void *hr_mpi_fill_slot(int entry, const void *caller) {
    struct filling filling = {entry, caller, NULL};
    hr_call_uninterrupted(fill, &filling);
    return filling.target ? filling.target : (void *)no_such_function;
}
