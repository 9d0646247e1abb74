#include "runtime/probes/unseen/work.h"

#include <math.h>

static uintptr_t openmp_runtime;

static int64_t *unseen_ns_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_unseen_work_probe, slot);
}

void hr_note_openmp_runtime(uintptr_t address) { HR_STORE(openmp_runtime, address); }

static bool may_be_runtime(const struct hr_slot *slot, const struct hr_loaded_module *module) {
    return module->starts_threads || hr_module_holds(module, HR_LOAD(openmp_runtime)) ||
           (slot->role == HR_ROLE_OPENMP && hr_module_holds(module, (uintptr_t)slot->start));
}

/* MPI's callbacks belong to its calls, and OpenMP's overhead includes the program's allocator. */
void hr_look_for_unseen_work(const struct hr_slot *slot, const struct hr_loaded_module *module,
                             enum hr_state state, int64_t cpu_ns) {
    if (module && state != HR_MPI && state != HR_OMP_OVERHEAD &&
        (module->category == HR_CATEGORY_USER || module->category == HR_CATEGORY_MATHS) &&
        !may_be_runtime(slot, module))
        HR_BUMP(*unseen_ns_of(slot), cpu_ns);
}

static void reset(int64_t now) {
    (void)now;
    HR_EACH_SLOT(slot)
        HR_STORE(*unseen_ns_of(slot), 0);
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    static const double LEAST_S = 0.05, PART_OF_WINDOW = 0.1;
    int64_t most_ns = 0;
    HR_EACH_SLOT(slot)
        most_ns = hr_max(most_ns, HR_LOAD(*unseen_ns_of(slot)));
    if (1e-9 * (double)most_ns > fmax(LEAST_S, PART_OF_WINDOW * snapshot->rank->window_s))
        hr_profile_note(snapshot->profile, HR_NOTE_HIDES_WAITS, "unseen_work",
                        "Samples found a thread in the program's code while it seemed to wait. It "
                        "may work in a signal handler, or in OpenMP regions of a library loaded "
                        "with RTLD_DEEPBIND.");
}

struct hr_probe hr_unseen_work_probe = {
    .thread_bytes = sizeof(int64_t),
    .reset = reset,
    .collect_rank = collect_rank,
};
