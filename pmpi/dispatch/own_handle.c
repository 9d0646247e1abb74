/* ctypes, Julia and others look MPI's functions up in the library itself, where a preload does not
 * stand in front. So dlsym gives them a stub for each. The stub goes to our forwarder if that leads
 * to the same library, and otherwise to the function that dlsym had found.
 *
 * Nor does dlsym give a forwarder that leads nowhere, or a program that asks whether it has MPI or
 * OpenMP would be told yes. */
#include "pmpi/dispatch/dispatch.h"
#include "pmpi/dispatch/library.h"
#include "pmpi/dispatch/names.h"
#include "pmpi/dispatch/other_mpis.h"

#include <dlfcn.h>

/* A program may look into one MPI and then use another, so each entry has two stubs. */
enum { STUB_BYTES = 32, STUBS_OF_ENTRY = 2, STUB_COUNT = STUBS_OF_ENTRY * HR_ENTRY_COUNT };
extern const char hr_handle_stubs[] __attribute__((visibility("hidden")));
void *hr_handle_slots[STUB_COUNT];

/* What each stub stands for. */
static void *targets[STUB_COUNT];

typedef void *look_up(void *handle, const char *name);
static look_up *next_dlsym;

struct filling {
    int stub;
    void *destination;
};

static void fill(void *request) {
    struct filling *filling = request;
    int entry = filling->stub / STUBS_OF_ENTRY;
    void *target = HR_LOAD(targets[filling->stub]), *forwarder = hr_forwarder_to(entry / 2, target);
    filling->destination = forwarder ? forwarder : target;
    HR_STORE(hr_handle_slots[filling->stub], filling->destination);
}

/* Called by a stub whose slot is empty. Another thread's look-up may empty it again at any time. */
void *hr_fill_handle_slot(int stub) {
    struct filling filling = {stub, NULL};
    hr_call_uninterrupted(fill, &filling);
    return filling.destination;
}

struct finding {
    const char *name;
    void *result;
};

/* A program may unload MPI after a first look at it, and load it again at another address. */
static bool claim_stub(int stub, const struct finding *finding) {
    void *holder = HR_LOAD(targets[stub]);
    if (holder && hr_symbol_beside(finding->name, holder) == holder)
        return holder == finding->result;
    HR_STORE(hr_handle_slots[stub], NULL);
    return __atomic_compare_exchange_n(&targets[stub], &holder, finding->result, false,
                                       __ATOMIC_RELEASE, __ATOMIC_RELAXED) ||
           holder == finding->result;
}

static void replace_by_stub(void *request) {
    struct finding *finding = request;
    int entry = hr_entry_named(finding->name);
    if (entry < 0 || !hr_may_measure() || !hr_mpi_holding(finding->result))
        return;
    for (int stub = STUBS_OF_ENTRY * entry; stub < STUBS_OF_ENTRY * (entry + 1); stub++)
        if (claim_stub(stub, finding)) {
            finding->result = (void *)&hr_handle_stubs[(size_t)stub * STUB_BYTES];
            return;
        }
    hr_warn_if_it_starts_mpi(entry / 2, finding->result,
                             "the program has looked into two other MPIs, which are still loaded");
}

/* Nothing after the look-up calls the loader, so dlerror has what that left. */
static void *find_through_handle(void *handle, const char *name) {
    struct finding finding = {name, HR_LOAD(next_dlsym)(handle, name)};
    if (finding.result)
        hr_call_uninterrupted(replace_by_stub, &finding);
    return finding.result;
}

/* For a name that no library defines but ours. */
static void *find_no_forwarder(void *handle, const char *name) {
    void *result = HR_LOAD(next_dlsym)(handle, name);
    if (!hr_is_own_code(result))
        return result;
    /* This fails, and so leaves the message for dlerror. */
    HR_LOAD(next_dlsym)(RTLD_NEXT, name);
    return NULL;
}

struct question {
    const char *name;
    const void *caller;
    bool is_of_mpi, is_only_ours;
};

static void examine(void *request) {
    struct question *question = request;
    hr_sanitizer_trust_libc_calls(true);
    if (question->is_of_mpi) {
        hr_begin_process();
        hr_export_as_mpi_does();
    }
    struct hr_dynamic ours = hr_dynamic_in(hr_own_image());
    question->is_only_ours = hr_definition(&ours, question->name, NULL) &&
                             !hr_symbol_for_caller(question->name, question->caller);
    hr_sanitizer_trust_libc_calls(false);
}

/* Not strncmp, which a sanitizer or another preload may be looking up. */
static HR_BEFORE_SANITIZERS bool starts_with(const char *name, const char *start) {
    for (; *start; start++, name++)
        if (*name != *start)
            return false;
    return true;
}

/* Our dlsym jumps to what this returns. So the next sees the program as its caller, on which
 * RTLD_NEXT and RTLD_DEFAULT depend. */
HR_BEFORE_SANITIZERS look_up *hr_choose_dlsym(void *handle, const char *name, const void *caller) {
    if (!HR_LOAD(next_dlsym)) {
        look_up *of_libc = (look_up *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
        HR_STORE(next_dlsym, (look_up *)of_libc(RTLD_NEXT, "dlsym"));
    }
    bool is_in_library = handle != RTLD_NEXT && handle != RTLD_DEFAULT;
    /* This is how a program enters a library that it has just loaded. */
    if (is_in_library && !hr_is_own_code(caller))
        hr_before_entering_library();
    bool is_of_mpi = starts_with(name + (name[0] == 'P'), "MPI");
    if (!(is_of_mpi || starts_with(name, "GOMP_") || starts_with(name, "__kmpc_")) ||
        hr_is_own_code(caller))
        return HR_LOAD(next_dlsym);
    struct question question = {name, caller, is_of_mpi, false};
    hr_call_uninterrupted(examine, &question);
    if (question.is_only_ours)
        return find_no_forwarder;
    return is_of_mpi && is_in_library ? find_through_handle : HR_LOAD(next_dlsym);
}
