#include "runtime/probes/unseen/calls.h"

#include "runtime/code/mpi_code.h"
#include "runtime/threads/stage.h"

#include <math.h>
#include <stdlib.h>

static int64_t unseen_samples;
static bool has_launcher;

static int64_t *unseen_ns_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_unseen_calls_probe, slot);
}

/* The outermost of MPI's functions decides, since they call each other. */
static bool has_unwrapped_call(const struct hr_frames *frames) {
    size_t end = 0;
    while (end < frames->depth && frames->addresses[end] != HR_CONTEXT_FORK)
        end++;
    for (size_t at = end; at-- > 0;) {
        enum hr_mpi_function_kind kind = hr_mpi_function_at(frames->addresses[at]);
        if (kind == HR_NO_MPI_FUNCTION)
            continue;
        const struct hr_loaded_module *caller =
            at + 1 < end ? hr_module_at(frames->addresses[at + 1]) : NULL;
        return kind == HR_WRAPPED_MPI_FUNCTION && !(caller && caller->is_own);
    }
    return false;
}

static bool is_in_other_namespaces_mpi(const struct hr_frames *frames) {
    /* Generated code is in no module either, and need not be searched. */
    if (!hr_link_map_at(frames->addresses[0]))
        return false;
    for (size_t at = 0; at < frames->depth && !hr_is_marker(frames->addresses[at]); at++)
        if (hr_is_unlisted_mpi(frames->addresses[at]))
            return true;
    return false;
}

void hr_look_for_unseen_call(const struct hr_frames *frames, const struct hr_loaded_module *module,
                             int64_t cpu_ns) {
    if (module ? (hr_mpi_is_loaded() && has_unwrapped_call(frames))
               : is_in_other_namespaces_mpi(frames)) {
        HR_BUMP(*unseen_ns_of(hr_own_slot()), cpu_ns);
        __atomic_add_fetch(&unseen_samples, 1, __ATOMIC_RELAXED);
    }
}

static void start(void) { has_launcher = getenv("PMI_RANK") || getenv("PMIX_RANK"); }

/* The search reads much of a library, so it is made only where an MPI is likely and none in sight.
 */
static void flush(void) {
    if (has_launcher && hr_is_measuring() && !hr_mpi_is_loaded())
        hr_with_fresh_modules(hr_search_for_static_mpi);
}

static void reset(int64_t now) {
    (void)now;
    HR_EACH_SLOT(slot)
        HR_STORE(*unseen_ns_of(slot), 0);
    HR_STORE(unseen_samples, 0);
}

/* On a busy node, a rank that yields as it waits gets very little CPU time for a long wait. */
static double unseen_wall_s(const struct hr_snapshot *snapshot) {
    double sum_s = 0;
    HR_EACH(thread, snapshot->profile, threads)
        if (thread->cpu_s > 0)
            sum_s += 1e-9 * (double)HR_LOAD(*unseen_ns_of(snapshot->slots[thread->thread])) *
                     (1 + fmax(thread->runnable_s, 0) / thread->cpu_s);
    return sum_s;
}

#define HOW_CALLS_PASS_BY                                                                          \
    "They come from a library loaded with RTLD_DEEPBIND or dlmopen, or from one that finds MPI's " \
    "functions without dlsym."

static void collect_rank(const struct hr_snapshot *snapshot) {
    enum { FEWEST_SAMPLES = 2 };
    static const double PART_OF_WINDOW = 0.02;
    double unseen_s = unseen_wall_s(snapshot);
    if (hr_has_static_mpi() && !hr_mpi_is_loaded())
        hr_profile_note(snapshot->profile, HR_NOTE_HIDES_WAITS, "unseen_mpi",
                        "MPI is linked statically, which hides its calls and their waits. Link it "
                        "as a shared library.");
    else if (HR_LOAD(unseen_samples) < FEWEST_SAMPLES)
        return;
    else if (unseen_s > PART_OF_WINDOW * snapshot->rank->window_s)
        hr_profile_note(snapshot->profile, HR_NOTE_HIDES_WAITS, "unseen_mpi",
                        "Samples found MPI calls that passed Headroom by, so their waits would "
                        "count as work. " HOW_CALLS_PASS_BY);
    else
        hr_profile_note(snapshot->profile, HR_NOTE_EXPLAINS, "uncounted_mpi",
                        "Some MPI calls passed Headroom by. They took little time, but are "
                        "missing from the counts. " HOW_CALLS_PASS_BY);
}

struct hr_probe hr_unseen_calls_probe = {
    .thread_bytes = sizeof(int64_t),
    .start = start,
    .reset = reset,
    .flush = flush,
    .collect_rank = collect_rank,
};
