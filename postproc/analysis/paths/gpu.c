/* This follows /contexts itself, as the call tree folds an offload runtime's frames into OpenMP's.
 */
#include "postproc/analysis/paths/gpu.h"

#include "postproc/analysis/run/free_cores.h"
#include "postproc/analysis/run/rows.h"

#include <math.h>

enum { NO_ENTRY = -1 };

struct entry {
    int32_t context; /* The outermost frame of a runtime, among its rank's; or NO_ENTRY. */
    const char *runtime;
};

struct analysis {
    struct hr_gpu_use use;
    const struct hr_run_model *run;
    const struct hr_catalogue *catalogue;
    const char **runtimes; /* For each library. */
    double *under_s;       /* For each library, its CPU time beneath a runtime less the rest. */
    hr_packed *entries;    /* For each row of /contexts. NULL if no library is a runtime. */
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

/* `rows` are a rank's contexts, and `entries` those of the ones before `context`. */
static struct entry entry_at(const struct analysis *analysis, const struct hr_context *rows,
                             const struct entry *entries, int32_t context) {
    int32_t parent = rows[context].parent;
    if (parent >= 0 && entries[parent].context != NO_ENTRY)
        return entries[parent];
    const char *runtime = analysis->runtimes[library_of(analysis, rows[context].module)];
    if (!runtime)
        return (struct entry){NO_ENTRY, NULL};
    while (rows[context].parent >= 0 && is_static_cudart(analysis, &rows[rows[context].parent]))
        context = rows[context].parent;
    return (struct entry){context, runtime};
}

static void find_entries(struct analysis *analysis) {
    const struct hr_run_model *run = analysis->run;
    analysis->entries = hr_packed_new(sizeof(struct entry));
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        size_t count = 0;
        g_autofree struct hr_context *rows = HR_ROWS_OF(run, contexts, &run->ranks[rank], &count);
        g_autofree struct entry *entries = g_new0(struct entry, count);
        for (size_t row = 0; row < count; row++)
            entries[row] = entry_at(analysis, rows, entries, (int32_t)row);
        hr_packed_add(analysis->entries, rank, entries, count);
    }
}

static size_t index_of(const struct analysis *analysis, int32_t rank) {
    return (size_t)(hr_run_rank(analysis->run, rank) - analysis->run->ranks);
}

static struct entry entry_of(const struct analysis *analysis, const struct hr_path_time *time) {
    return HR_PACKED_ROW(struct entry, analysis->entries, index_of(analysis, time->rank),
                         time->context);
}

static struct hr_context context_at(const struct analysis *analysis, int32_t rank, int32_t row) {
    return HR_PACKED_ROW(struct hr_context, analysis->run->streamed[HR_TABLE_contexts],
                         index_of(analysis, rank), row);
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
    struct hr_context entered = context_at(analysis, rank, entry.context);
    int32_t parent = entered.parent;
    if (parent < 0)
        return NULL;
    struct hr_path_place caller = hr_place_of_context(tree, rank, parent);
    if (!caller.user && !tree->nodes[caller.node].cut)
        return NULL;
    struct hr_context calling = context_at(analysis, rank, parent);
    const char *call = call_name(analysis, &entered, &calling);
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
    return time->state != HR_MPI && !(thread && hr_row_of(thread).role == HR_ROLE_GPU);
}

static void sum_waits(struct analysis *analysis) {
    const struct hr_run_model *run = analysis->run;
    struct hr_gpu_use *use = &analysis->use;
    g_autofree double *thread_s = g_new0(double, run->thread_count);
    HR_SCAN(time, run, path_times) {
        struct entry entry = entry_of(analysis, time);
        bool is_blocked = time->activity == HR_IS_BLOCKED;
        if (!is_blocked)
            analysis->under_s[library_of(analysis,
                                         context_at(analysis, time->rank, time->context).module)] +=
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
    const struct hr_run_model *run = analysis->run;
    const char *runtime = NULL;
    if (analysis->use.waits->rows->len > 0)
        return ((struct hr_gpu_wait *)analysis->use.waits->rows->pdata[0])->runtime;
    for (size_t i = 0; !runtime && i < run->thread_count; i++) {
        struct hr_thread row = hr_row_of(&run->threads[i]);
        if (row.role != HR_ROLE_MPI)
            runtime = analysis->runtimes[library_of(analysis, row.start_module)];
    }
    HR_SCAN(sample, run, samples)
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
    hr_packed_unref(analysis->entries);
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
    return analysis->entries && entry_of(analysis, time).runtime;
}

bool hr_module_is_under_gpu(const struct hr_run_model *run, const char *name) {
    const struct analysis *analysis = analysis_of(run);
    for (size_t i = 0; name && i < analysis->catalogue->library_count; i++)
        if (analysis->under_s[i] > 0 && strcmp(analysis->catalogue->libraries[i].name, name) == 0)
            return true;
    return false;
}
