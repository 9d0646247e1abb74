#include "pmpi/dispatch/dispatch.h"

#include "pmpi/dispatch/names.h"
#include "pmpi/dispatch/other_mpis.h"
#include "pmpi/dispatch/plugins.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *hr_mpi_slots[HR_ENTRY_COUNT];

static struct hr_mpi_library library;
static struct hr_chosen_plugin chosen;
static struct hr_attachment attachment;
static bool is_chosen, is_attached;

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

static void attach_plugin(void) {
    /* Another tool may be next in the global scope. Python loads MPI outside that scope. */
    bool is_global = hr_next_symbol(HR_MPI_LANDMARK);
    for (int entry = 0; entry < HR_ENTRY_COUNT; entry++) {
        if (!library.functions[entry / 2] || !chosen.plugin->wraps[entry / 2])
            continue;
        void *next = is_global ? hr_next_symbol(hr_entry_name(entry)) : NULL;
        attachment.real[entry] = next ? next : dlsym(library.handle, hr_entry_name(entry));
    }
    attachment.library = library.handle;
    attachment.slots = hr_mpi_slots;
    attachment.writer = *chosen.writer ? chosen.writer : NULL;
    chosen.plugin->attach(&attachment);
    HR_PUBLISH(is_attached, true);
}

static void serve(const void *landmark) {
    struct hr_error error;
    if (!hr_identify_mpi(landmark, &library)) {
        hr_say("not profiling: the program's MPI library cannot be opened");
    } else if (hr_choose_plugin(&library, &chosen, &error)) {
        attach_plugin();
        return;
    } else if (is_first_rank()) {
        hr_say("not profiling: the program uses %s (%s), %s; see `headroom doctor`",
               library.version, library.file, error.message);
    }
    hr_give_up();
}

static void choose_route(const void *caller) {
    hr_begin_process();
    if (HR_LOAD(is_chosen))
        return;
    hr_export_as_mpi_does();
    void *landmark = hr_may_measure() ? hr_symbol_for_caller(HR_MPI_LANDMARK, caller) : NULL;
    /* Without one, an MPI may still be loaded later. */
    if (!landmark || __atomic_exchange_n(&is_chosen, true, __ATOMIC_RELAXED))
        return;
    hr_note_served_mpi(landmark);
    serve(landmark);
    dlerror();
}

static bool is_unwrapped(int function) {
    return HR_ACQUIRE(is_attached) && library.functions[function] &&
           !chosen.plugin->wraps[function];
}

/* The plugin was built with an older MPI of the same ABI. */
static void report_unwrapped(int function) {
    static bool is_reported;
    static char text[512];
    if (__atomic_exchange_n(&is_reported, true, __ATOMIC_RELAXED))
        return;
    chosen.plugin->miss_call();
    snprintf(text, sizeof text,
             "The program calls %s, which the plugin for %s does not measure. Add a plugin for %s.",
             hr_entry_name(2 * function), chosen.plugin->title, library.version);
    hr_note(HR_NOTE_HIDES_WAITS, "unseen_mpi", text);
    if (is_first_rank())
        hr_say("%s", text);
}

struct filling {
    int entry;
    const void *caller;
    void *target;
};

static void fill(void *request) {
    struct filling *filling = request;
    void **slot = &hr_mpi_slots[filling->entry];
    const char *name = hr_entry_name(filling->entry);
    hr_begin_process();
    /* A stand-in's caller must not decide which MPI is served. */
    filling->target = hr_function_of_other_mpi(name, filling->caller);
    if (!filling->target)
        choose_route(filling->caller);
    hr_keep_mpis_apart();
    if (filling->target)
        return;
    if (is_unwrapped(filling->entry / 2))
        report_unwrapped(filling->entry / 2);
    void *target = HR_LOAD(*slot);
    /* Another thread may be attaching the plugin, whose choice must stand. */
    if (!target && (target = hr_function_of_served_mpi(name, filling->caller)) &&
        !hr_function_of_other_mpi(name, target))
        __atomic_compare_exchange_n(slot, &(void *){NULL}, target, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    filling->target = target;
}

/* Called by a forwarder whose slot is empty. */
void *hr_mpi_fill_slot(int entry, const void *caller) {
    /* MPI's own call hides nothing. The slot stays empty, to catch one of the program's. */
    if (is_unwrapped(entry / 2) && hr_self && hr_self->state == HR_MPI)
        return library.functions[entry / 2];
    struct filling filling = {entry, caller, NULL};
    hr_call_uninterrupted(fill, &filling);
    return filling.target ? filling.target : (void *)no_such_function;
}

void hr_warn_if_it_starts_mpi(int function, const void *target, const char *cause) {
    static bool is_said;
    Dl_info module;
    if ((function == HR_Init || function == HR_Init_thread) && !HR_LOAD(is_chosen) &&
        is_first_rank() && dladdr(target, &module) &&
        !__atomic_exchange_n(&is_said, true, __ATOMIC_RELAXED))
        hr_say("not measuring calls through the handle of %s: %s", module.dli_fname, cause);
}

void *hr_forwarder_to(int function, const void *target) {
    int entry = hr_pmpi_entry(function);
    const void *landmark = hr_mpi_holding(target);
    if (!landmark)
        return NULL;
    /* The call may come from a layer that translates between ABIs, to which our forwarders lead. */
    if (hr_symbol_for_caller(HR_MPI_LANDMARK, target) != landmark) {
        hr_warn_if_it_starts_mpi(function, target, "another MPI is in the global scope");
        return NULL;
    }
    choose_route(target);
    hr_keep_mpis_apart();
    if (!HR_ACQUIRE(is_attached) || landmark != library.landmark ||
        (attachment.real[entry] != library.functions[function] && !is_unwrapped(function)))
        return NULL;
    struct hr_image image = hr_own_image();
    struct hr_dynamic ours = hr_dynamic_in(image);
    return (void *)(image.bias + hr_definition(&ours, hr_entry_name(entry), NULL)->st_value);
}
