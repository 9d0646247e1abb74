/* ctypes, Julia and others look MPI's functions up in the library itself, where a preload does not
 * stand in front. So dlsym gives them a stub for each. The stub goes to our forwarder if that leads
 * to the same library, and otherwise to the function that dlsym had found. */
#include "pmpi/dispatch/dispatch.h"
#include "pmpi/dispatch/library.h"
#include "pmpi/dispatch/names.h"

#include <dlfcn.h>

/* A sanitizer calls dlsym before it is ready itself. */
#define BEFORE_SANITIZERS __attribute__((no_sanitize("address", "thread", "undefined")))

enum { STUB_BYTES = 32 };
extern const char hr_handle_stubs[] __attribute__((visibility("hidden")));
void *hr_handle_slots[HR_ENTRY_COUNT];

/* What each stub stands for. A second library's function of that name gets none. */
static void *targets[HR_ENTRY_COUNT];

typedef void *look_up(void *handle, const char *name);
static look_up *next_dlsym;

static void fill(void *request) {
    int entry = *(int *)request;
    void *target = HR_LOAD(targets[entry]), *forwarder = hr_forwarder_to(entry / 2, target);
    HR_STORE(hr_handle_slots[entry], forwarder ? forwarder : target);
}

/* Called by a stub whose slot is empty. */
void *hr_fill_handle_slot(int entry) {
    hr_call_uninterrupted(fill, &entry);
    return HR_LOAD(hr_handle_slots[entry]);
}

struct finding {
    const char *name;
    void *result;
};

static void replace_by_stub(void *request) {
    struct finding *finding = request;
    int entry = hr_entry_named(finding->name);
    void *first = NULL;
    if (entry >= 0 && hr_may_measure() && hr_mpi_holding(finding->result) &&
        (__atomic_compare_exchange_n(&targets[entry], &first, finding->result, false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
         first == finding->result))
        finding->result = (void *)&hr_handle_stubs[(size_t)entry * STUB_BYTES];
}

/* Nothing after the look-up calls the loader, so dlerror has what that left. */
static void *find_through_handle(void *handle, const char *name) {
    struct finding finding = {name, HR_LOAD(next_dlsym)(handle, name)};
    if (finding.result)
        hr_call_uninterrupted(replace_by_stub, &finding);
    return finding.result;
}

static void follow_mpi(void *unused) {
    (void)unused;
    hr_begin_process();
    hr_export_as_mpi_does();
}

/* Our dlsym jumps to what this returns. So the next sees the program as its caller, on which
 * RTLD_NEXT and RTLD_DEFAULT depend. */
BEFORE_SANITIZERS look_up *hr_choose_dlsym(void *handle, const char *name, const void *caller) {
    if (!HR_LOAD(next_dlsym)) {
        look_up *of_libc = (look_up *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
        HR_STORE(next_dlsym, (look_up *)of_libc(RTLD_NEXT, "dlsym"));
    }
    const char *rest = name + (name[0] == 'P');
    if (rest[0] != 'M' || rest[1] != 'P' || rest[2] != 'I' || hr_is_own_code(caller))
        return HR_LOAD(next_dlsym);
    hr_call_uninterrupted(follow_mpi, NULL);
    return handle == RTLD_NEXT || handle == RTLD_DEFAULT ? HR_LOAD(next_dlsym)
                                                         : find_through_handle;
}
