/* This follows /contexts itself, as the call tree folds an offload runtime's frames into OpenMP's.
 */
#include "postproc/analysis/paths/gpu.h"

#include "postproc/analysis/run/free_cores.h"

#include <math.h>

enum { NO_ENTRY = -1 };

struct analysis {
    struct hr_gpu_use use;
    const struct hr_run_model *run;
    const struct hr_catalogue *catalogue;
    const char **runtimes; /* For each library. */
    double *under_s;       /* For each library, its CPU time beneath a runtime less the rest. */
    /* NULL if no library is a runtime. */
    size_t *first_context; /* For each rank. */
    struct entry {
        int32_t context; /* The outermost frame of a runtime, among its rank's; or NO_ENTRY. */
        const char *runtime;
    } * entries; /* For each row of /contexts. */
};

static size_t library_of(const struct analysis *analysis, uint64_t module) {
    return (size_t)(hr_library_at(analysis->catalogue, module) - analysis->catalogue->libraries);
}

static const struct hr_routine *routine_of(const struct analysis *analysis,
                                           const struct hr_context *context) {
    return hr_compiled_routine_at(analysis->catalogue, context->module, context->offset);
}

/* nvcc links the CUDA runtime into the program, unless told otherwise. */
static bool is_static_cudart(const struct analysis *analysis, const struct hr_context *context) {
    const char *name = routine_of(analysis, context)->name;
    return strstr(name, "cudart") ||
           (g_str_has_prefix(name, "cuda") && g_ascii_isupper(name[strlen("cuda")]));
}

static struct entry entry_at(const struct analysis *analysis, size_t first, int32_t context) {
    const struct hr_context *rows = &analysis->run->profile.contexts.rows[first];
    int32_t parent = rows[context].parent;
    if (parent >= 0 && analysis->entries[first + (size_t)parent].context != NO_ENTRY)
        return analysis->entries[first + (size_t)parent];
    const char *runtime = analysis->runtimes[library_of(analysis, rows[context].module)];
    if (!runtime)
        return (struct entry){NO_ENTRY, NULL};
    while (rows[context].parent >= 0 && is_static_cudart(analysis, &rows[rows[context].parent]))
        context = rows[context].parent;
    return (struct entry){context, runtime};
}

static void find_entries(struct analysis *analysis) {
    const struct hr_run_model *run = analysis->run;
    const struct hr_context *rows = run->profile.contexts.rows;
    analysis->first_context = g_new0(size_t, run->rank_count);
    analysis->entries = g_new0(struct entry, run->profile.contexts.count + 1);
    for (size_t row = 0, first = 0; row < run->profile.contexts.count; row++) {
        if (rows[row].rank != rows[first].rank)
            analysis->first_context[hr_run_rank(run, rows[row].rank) - run->ranks] = first = row;
        analysis->entries[row] = entry_at(analysis, first, (int32_t)(row - first));
    }
}

static size_t row_of(const struct analysis *analysis, int32_t rank, int32_t context) {
    const struct hr_run_model *run = analysis->run;
    return analysis->first_context[hr_run_rank(run, rank) - run->ranks] + (size_t)context;
}

/* A loader, such as OpenCL's, has left the stack by a tail call, but the caller's code names it. */
static const char *call_name(const struct analysis *analysis, const struct hr_context *entry,
                             const struct hr_context *caller) {
    const struct hr_location *site =
        caller ? hr_catalogue_location(analysis->catalogue, caller->module, caller->offset) : NULL;
    const char *stub =
        site && site->callee >= 0 ? analysis->run->profile.functions.rows[site->callee].name : "";
    if (!g_str_has_suffix(stub, "@plt"))
        return g_intern_string(routine_of(analysis, entry)->name);
    g_autofree char *name = g_strndup(stub, strlen(stub) - strlen("@plt"));
    return g_intern_string(name);
}

/* NULL for a thread of the runtime's own, in which nothing of the program's called it. */
static struct hr_gpu_wait *wait_of(struct analysis *analysis, int32_t rank, struct entry entry) {
    const struct hr_call_tree *tree = hr_call_tree_of(analysis->run);
    const struct hr_context *rows =
        &analysis->run->profile.contexts.rows[row_of(analysis, rank, 0)];
    int32_t parent = rows[entry.context].parent;
    if (parent < 0)
        return NULL;
    struct hr_path_place caller = hr_place_of_context(tree, rank, parent);
    if (!caller.user && !tree->nodes[caller.node].cut)
        return NULL;
    const char *call = call_name(analysis, &rows[entry.context], &rows[parent]);
    struct hr_group_key key = {(uintptr_t)call, (uintptr_t)caller.location, caller.node};
    struct hr_gpu_wait *wait = hr_group_row(analysis->use.waits, key);
    wait->runtime = entry.runtime;
    wait->call = call;
    wait->caller = caller;
    return wait;
}

/* A row of several threads is taken to divide evenly among those beside the main one. */
static void add_to_threads(const struct hr_run_model *run, const struct hr_path_time *time,
                           double *thread_s) {
    const struct hr_run_rank *rank = hr_run_rank(run, time->rank);
    double *slot_s = thread_s + (rank->threads - run->threads);
    if (time->thread >= 0)
        slot_s[time->thread] += time->time_s;
    for (size_t slot = 1; time->thread < 0 && slot < rank->thread_count; slot++)
        slot_s[slot] += time->time_s / (double)(rank->thread_count - 1);
}

/* What a GPU-aware MPI asks of the runtime stays MPI's time. */
static bool is_the_programs(const struct hr_run_model *run, const struct hr_path_time *time) {
    const struct hr_run_thread *thread = hr_run_thread(run, time->rank, time->thread);
    return time->state != HR_MPI && !(thread && thread->row->role == HR_ROLE_GPU);
}

static void sum_waits(struct analysis *analysis) {
    const struct hr_run_model *run = analysis->run;
    struct hr_gpu_use *use = &analysis->use;
    g_autofree double *thread_s = g_new0(double, run->thread_count);
    HR_EACH(time, &run->profile, path_times) {
        size_t row = row_of(analysis, time->rank, time->context);
        struct entry entry = analysis->entries[row];
        bool is_blocked = time->activity == HR_IS_BLOCKED;
        if (!is_blocked)
            analysis->under_s[library_of(analysis, run->profile.contexts.rows[row].module)] +=
                entry.runtime ? time->time_s : -time->time_s;
        struct hr_gpu_wait *wait = entry.runtime && is_the_programs(run, time)
                                       ? wait_of(analysis, time->rank, entry)
                                       : NULL;
        if (!wait)
            continue;
        *(is_blocked ? &wait->blocked_s : &wait->spinning_s) += time->time_s;
        *(is_blocked ? &use->blocked_s : &use->spinning_s) += time->time_s;
        wait->time_s += time->time_s;
        add_to_threads(run, time, thread_s);
    }
    for (size_t i = 0; i < run->thread_count; i++)
        use->longest_s = fmax(use->longest_s, thread_s[i]);
    hr_groups_sort(use->waits, offsetof(struct hr_gpu_wait, time_s));
}

/* Without a call that a sample saw, its threads or its own samples still show a runtime's use. */
static const char *runtime_in_use(const struct analysis *analysis) {
    const struct hr_profile *profile = &analysis->run->profile;
    const char *runtime = NULL;
    if (analysis->use.waits->rows->len > 0)
        return ((struct hr_gpu_wait *)analysis->use.waits->rows->pdata[0])->runtime;
    HR_EACH(thread, profile, threads)
        if (!runtime && thread->role != HR_ROLE_MPI)
            runtime = analysis->runtimes[library_of(analysis, thread->start_module)];
    HR_EACH(sample, profile, samples)
        if (!runtime && sample->state == HR_USEFUL)
            runtime = analysis->runtimes[library_of(analysis, sample->module)];
    return runtime;
}

static void *analyse(const struct hr_run_model *run) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    struct analysis *analysis = g_new(struct analysis, 1);
    *analysis = (struct analysis){.use.waits = hr_groups_new(sizeof(struct hr_gpu_wait)),
                                  .run = run,
                                  .catalogue = catalogue,
                                  .runtimes = g_new0(const char *, catalogue->library_count),
                                  .under_s = g_new0(double, catalogue->library_count)};
    bool has_any = false;
    for (size_t i = 0; i < catalogue->library_count; i++)
        has_any |= (analysis->runtimes[i] = hr_gpu_runtime(catalogue->libraries[i].path)) != NULL;
    struct hr_gpu_use *use = &analysis->use;
    if (has_any) {
        find_entries(analysis);
        sum_waits(analysis);
        use->runtime = runtime_in_use(analysis);
    }
    if (run->profile.path_times.count == 0 && (use->missing = hr_call_tree_of(run)->missing))
        use->spinning_s = use->blocked_s = use->longest_s = NAN;
    return analysis;
}

static void free_analysis(void *pointer) {
    struct analysis *analysis = pointer;
    hr_groups_free(analysis->use.waits);
    g_free(analysis->runtimes);
    g_free(analysis->under_s);
    g_free(analysis->first_context);
    g_free(analysis->entries);
    g_free(analysis);
}

static const struct analysis *analysis_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "gpu", analyse, free_analysis);
}

const struct hr_gpu_use *hr_gpu_use_of(const struct hr_run_model *run) {
    return &analysis_of(run)->use;
}

double hr_gpu_share_of(const struct hr_run_model *run) {
    double longest_s = hr_gpu_use_of(run)->longest_s, elapsed_s = hr_on_free_cores(run)->elapsed_s;
    return longest_s > elapsed_s ? 1 : longest_s / elapsed_s;
}

bool hr_is_under_gpu(const struct hr_run_model *run, const struct hr_path_time *time) {
    const struct analysis *analysis = analysis_of(run);
    return analysis->entries &&
           analysis->entries[row_of(analysis, time->rank, time->context)].runtime;
}

bool hr_module_is_under_gpu(const struct hr_run_model *run, const char *name) {
    const struct analysis *analysis = analysis_of(run);
    for (size_t i = 0; name && i < analysis->catalogue->library_count; i++)
        if (analysis->under_s[i] > 0 && strcmp(analysis->catalogue->libraries[i].name, name) == 0)
            return true;
    return false;
}
