#include "postproc/analysis/sets/digest.h"

#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/code/join.h"
#include "postproc/analysis/code/scripts.h"
#include "postproc/analysis/memory/usage.h"
#include "postproc/analysis/mpi/calls.h"
#include "postproc/analysis/paths/gpu.h"
#include "postproc/analysis/paths/spent.h"
#include "postproc/analysis/run/children.h"
#include "postproc/analysis/run/free_cores.h"
#include "postproc/analysis/run/place.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/analysis/sets/path_times.h"
#include "postproc/analysis/sets/settings.h"
#include "postproc/analysis/system/file_times.h"
#include "postproc/analysis/threads/counters.h"
#include "postproc/analysis/threads/regions.h"
#include "postproc/util/paths.h"

#include <math.h>
#include <string.h>

static GHashTable *new_parts(void) { return g_hash_table_new_full(NULL, NULL, NULL, g_free); }

static struct hr_program_part new_part(enum hr_part_kind kind, const char *key, const char *name) {
    struct hr_program_part part = {
        .kind = kind, .key = g_intern_string(key), .name = g_intern_string(name)};
    for (int figure = 0; figure < HR_PART_FIGURE_COUNT; figure++)
        part.figures[figure] = NAN;
    return part;
}

/* Two parts can share a key, as static functions of one name do. What does not add up is dropped.
 */
static void add_part(struct hr_digest *digest, const struct hr_program_part *part) {
    struct hr_program_part *known = g_hash_table_lookup(digest->parts[part->kind], part->key);
    if (!known)
        g_hash_table_insert(digest->parts[part->kind], (void *)part->key,
                            g_memdup2(part, sizeof *part));
    for (int figure = 0; known && figure < HR_PART_FIGURE_COUNT; figure++)
        known->figures[figure] += figure <= HR_PART_SIZE_BYTES ? part->figures[figure] : NAN;
}

static double known(int64_t value) { return value < 0 ? NAN : (double)value; }

static bool is_waiting(enum hr_category category) {
    return category == HR_CATEGORY_MPI || category == HR_CATEGORY_OPENMP ||
           category == HR_CATEGORY_PTHREAD;
}

/* A program or script keeps its identity under another name, and a library under another version.
 */
static char *library_key(const struct hr_profile *profile, const struct hr_library *library) {
    const char *version = strstr(library->name, ".so.");
    if (library->is_program)
        return g_strdup("");
    if (hr_is_main_script(profile, library))
        return g_strdup("[script]");
    return version ? g_strndup(library->name, version + strlen(".so") - library->name)
                   : g_strdup(library->name);
}

static const char *build_id(const struct hr_profile *profile, const char *path) {
    HR_EACH(module, profile, modules)
        if (path ? strcmp(module->path, path) == 0 : module->is_program)
            return module->build_id;
    return "";
}

/* A function that is known by its address alone is the same only within one build. */
static char *function_key(const struct hr_profile *profile, const struct hr_routine *routine) {
    g_autofree char *library = library_key(profile, routine->library);
    if (!routine->function || routine->only_inlined || *routine->function->symbol)
        return g_strconcat(library, "/", routine->function ? routine->name : "", NULL);
    return g_strdup_printf("%s/%s/%" G_GINT64_MODIFIER "x", library,
                           build_id(profile, routine->library->path), routine->function->offset);
}

static void add_function(struct hr_digest *digest, const struct hr_profile *profile,
                         const struct hr_function_time *row) {
    const struct hr_routine *routine = row->routine;
    g_autofree char *key = function_key(profile, routine);
    struct hr_program_part part = new_part(HR_FUNCTION, key, routine->name);
    part.module = g_intern_string(routine->library->name);
    part.offset = routine->function ? routine->function->offset : 0;
    part.is_waiting = is_waiting(routine->category) || row->useful_s < row->cpu_s / 2;
    part.figures[HR_PART_CPU_S] = row->cpu_s;
    part.figures[HR_PART_SAMPLES] = (double)row->samples;
    part.figures[HR_PART_COVERAGE] = row->coverage;
    part.figures[HR_PART_WALL_S] = row->wall_s;
    part.figures[HR_PART_CRITICAL_S] = row->max_thread_s;
    part.figures[HR_PART_SIZE_BYTES] = known(routine->size_bytes);
    part.figures[HR_PART_THREADS] = row->threads;
    part.figures[HR_PART_GFLOPS] = row->gflops;
    part.figures[HR_PART_COVERAGE_DEVIATION] = row->coverage_deviation;
    part.figures[HR_PART_TIME_DEVIATION_S] = row->time_deviation_s;
    add_part(digest, &part);
}

static void add_library(struct hr_digest *digest, const struct hr_profile *profile,
                        const struct hr_library_time *row) {
    g_autofree char *key = library_key(profile, row->library);
    struct hr_program_part part = new_part(HR_LIBRARY, key, row->library->name);
    part.is_waiting = is_waiting(row->library->category);
    part.figures[HR_PART_CPU_S] = row->cpu_s;
    part.figures[HR_PART_SAMPLES] = (double)row->samples;
    part.figures[HR_PART_COVERAGE] = row->coverage;
    part.figures[HR_PART_SIZE_BYTES] = known(row->library->code_bytes);
    add_part(digest, &part);
}

static void add_program(struct hr_digest *digest, const struct hr_profile *profile,
                        const struct hr_functions *functions) {
    struct hr_program_part part = new_part(HR_PROGRAM, "", digest->program);
    if (!functions->missing) {
        part.figures[HR_PART_CPU_S] = functions->cpu_s;
        part.figures[HR_PART_SAMPLES] = (double)functions->samples;
        part.figures[HR_PART_COVERAGE] = 1;
    }
    HR_EACH(module, profile, modules)
        if (module->is_program && strcmp(hr_file_name(module->path), digest->program) == 0)
            part.figures[HR_PART_SIZE_BYTES] =
                module->code_bytes > 0 ? (double)module->code_bytes : NAN;
    digest->parts[HR_PROGRAM] = new_parts();
    add_part(digest, &part);
}

static void add_samples(struct hr_digest *digest, const struct hr_run_model *run) {
    const struct hr_functions *functions = hr_functions_of(run);
    add_program(digest, &run->profile, functions);
    digest->no_samples_because = g_intern_string(functions->missing);
    if (functions->missing)
        return;
    if (run->profile.inlined_calls.count > 0)
        digest->inlining = HR_INLINING_APART;
    else if (run->profile.source_files.count == 0)
        digest->inlining = HR_INLINING_UNKNOWN;
    digest->figures[HR_RUN_PROFILED_S] = functions->profiled_s;
    digest->figures[HR_RUN_SAMPLE_WEIGHT_S] = hr_has_thinned(run) ? run->sample_weight_s : 0;
    digest->figures[HR_RUN_USER_CODE] = functions->user_code;
    digest->figures[HR_RUN_CPU_S] = functions->cpu_s;
    memcpy(&digest->figures[HR_RUN_CATEGORY_S], functions->category_s,
           sizeof functions->category_s);
    digest->parts[HR_FUNCTION] = new_parts();
    digest->parts[HR_LIBRARY] = new_parts();
    for (size_t i = 0; i < functions->count; i++)
        if (functions->rows[i].samples > 0)
            add_function(digest, &run->profile, &functions->rows[i]);
    for (size_t i = 0; i < functions->library_count; i++)
        if (!functions->libraries[i].library->is_program)
            add_library(digest, &run->profile, &functions->libraries[i]);
}

static void add_timed(struct hr_digest *digest, enum hr_part_kind kind, const char *name,
                      double seconds) {
    struct hr_program_part part = new_part(kind, name, name);
    part.figures[HR_PART_CRITICAL_S] = seconds;
    add_part(digest, &part);
}

static void add_regions(struct hr_digest *digest, const struct hr_run_model *run) {
    const GPtrArray *regions = hr_regions_of(run)->sums->rows;
    digest->parts[HR_REGION] = new_parts();
    for (guint i = 0; i < regions->len; i++) {
        const struct hr_region_sum *region = regions->pdata[i];
        struct hr_source_place place =
            hr_source_place_of(&run->profile, region->key.module, region->key.offset);
        g_autofree char *name = hr_source_place_text(&place);
        add_timed(digest, HR_REGION, name, region->wall_s);
    }
    /* Unlike its wall time, a region's states leave out the regions that are nested in it. */
    double inside_s = 0;
    HR_SCAN(region, run, regions)
        for (int state = 0; region->thread == 0 && state < HR_STATE_COUNT; state++)
            inside_s += region->state_s[state];
    add_timed(digest, HR_REGION, HR_OUTSIDE_REGIONS,
              fmax(run->elapsed_s - inside_s / (double)run->rank_count, 0));
}

static void add_mpi_calls(struct hr_digest *digest, const struct hr_run_model *run) {
    const GPtrArray *calls = hr_mpi_calls_of(run)->functions->rows;
    digest->parts[HR_MPI_CALL] = new_parts();
    for (guint i = 0; i < calls->len; i++) {
        const struct hr_call_sum *call = calls->pdata[i];
        add_timed(digest, HR_MPI_CALL, call->function->name,
                  call->rank_s / (double)run->rank_count);
    }
}

/* An MPI call keeps its identity under another MPI library. */
static char *callee_key(const struct hr_profile *profile, const struct hr_call_node *node) {
    if (node->kind != HR_CALLEE_CODE)
        return g_strdup(node->routine->name);
    g_autofree char *key = function_key(profile, node->routine);
    return g_strconcat(key, node->routine->function ? "" : node->routine->name, NULL);
}

/* The key is a checksum, since the names along a path can take kilobytes. */
static struct hr_program_part new_path(const struct hr_profile *profile,
                                       const struct hr_call_node *node, const char *caller_key) {
    g_autofree char *function = callee_key(profile, node);
    g_autofree char *both = g_strconcat(function, ";", caller_key, NULL);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_MD5, both, -1);
    struct hr_program_part part = new_part(HR_CALL_PATH, key, node->routine->name);
    if (node->kind == HR_CALLEE_CODE)
        part.module = g_intern_string(node->routine->library->name);
    part.is_waiting = hr_node_waits(node);
    part.call.caller_key = caller_key;
    part.call.function_key = g_intern_string(function);
    part.call.depth = node->depth;
    part.call.kind = node->kind;
    part.call.category = node->routine->category;
    return part;
}

static void add_paths(struct hr_digest *digest, const struct hr_run_model *run) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    digest->no_paths_because = g_intern_string(tree->missing);
    if (tree->missing)
        return;
    g_autofree struct hr_path_sum *sums = hr_sum_paths(tree);
    g_autofree const char **keys = g_new0(const char *, tree->node_count);
    double all_s = sums[HR_CALL_ROOT].with_waits_s;
    digest->parts[HR_CALL_PATH] = new_parts();
    for (size_t i = 0; i < tree->node_count; i++) {
        if (!sums[i].is_kept)
            continue;
        const struct hr_call_node *node = &tree->nodes[i];
        struct hr_program_part part = new_path(&run->profile, node, keys[node->parent]);
        keys[i] = part.key;
        part.figures[HR_PART_CPU_S] = sums[i].time_s;
        part.figures[HR_PART_SELF_S] = sums[i].self_s;
        part.figures[HR_PART_SAMPLES] = sums[i].samples;
        part.figures[HR_PART_COVERAGE] = sums[i].time_s / all_s;
        part.figures[HR_PART_CRITICAL_S] = sums[i].critical_s;
        add_part(digest, &part);
    }
}

static void add_memory(struct hr_digest *digest, const struct hr_run_model *run) {
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    digest->figures[HR_RUN_PEAK_BYTES] = usage->largest->peak_bytes;
    if (usage->fastest)
        digest->figures[HR_RUN_GROWTH_BYTES_PER_S] = usage->fastest->growth.bytes_per_s;
    const struct hr_memory_costs *costs = &hr_page_faults_of(run)->all;
    memcpy(&digest->figures[HR_RUN_MEMORY_COSTS_S], costs->cost_s, sizeof costs->cost_s);
}

static void add_useful_time(struct hr_digest *digest, const struct hr_run_model *run) {
    if (!run->timed)
        return;
    struct hr_split split = hr_sum_splits(run, run->threads, run->thread_count);
    struct hr_kernel_totals totals = hr_kernel_totals_of(run);
    memcpy(&digest->figures[HR_RUN_PARTS_S], split.part_s, sizeof split.part_s);
    digest->figures[HR_RUN_FILES_S] = hr_file_io_s(run);
    digest->figures[HR_RUN_FUTEX_S] = totals.futex_s;
    digest->figures[HR_RUN_POLLING_S] = totals.polling_s;
}

/* Unknown unless every counted thread has it: a sum over some would pass for less work. */
static double useful_count(const struct hr_run_model *run, int id) {
    const struct hr_counter_sum *sum = id < 0 ? NULL : &hr_counters_of(run)->sums[id];
    return sum && sum->threads == run->counted_threads && sum->useful > 0 ? sum->useful : NAN;
}

static void add_unseen(struct hr_digest *digest, const struct hr_run_model *run) {
    const struct hr_run_model *free_run = hr_on_free_cores(run);
    if (!run->threads_unmeasured)
        digest->figures[HR_RUN_FREE_USEFUL_S] = free_run->metrics.state_s[HR_USEFUL];
    digest->figures[HR_RUN_FREE_ELAPSED_S] = free_run->elapsed_s;
    digest->figures[HR_RUN_FREE_EFFICIENCY] = free_run->metrics.efficiency[HR_EFF_PARALLEL];
    digest->figures[HR_RUN_CHILDREN_CPU_S] = hr_children_of(run).cpu_s;
    const struct hr_gpu_use *gpu = hr_gpu_use_of(run);
    digest->figures[HR_RUN_GPU_WAIT_S] =
        gpu->runtime && hr_why_no_looks(run) ? NAN : gpu->longest_s;
}

struct hr_run_model *hr_load_with_counts(const char *path, const char *counts, bool merges_inlining,
                                         struct hr_error *error) {
    g_autoptr(hr_run_model) run = hr_run_load(path, HR_READ_ALL, error);
    if (run && merges_inlining)
        hr_forget_inlining(&run->profile);
    return run && (!counts || hr_run_join_counts(run, counts, error)) ? g_steal_pointer(&run)
                                                                      : NULL;
}

struct hr_digest *hr_digest_new(const struct hr_run_model *run) {
    struct hr_digest *digest = g_new(struct hr_digest, 1);
    const char *asked = hr_run_setting(run, "OMP_NUM_THREADS");
    *digest = (struct hr_digest){
        .path = g_intern_string(run->path),
        .subfolder = "",
        .program = g_intern_string(hr_run_program(run)),
        .command = g_intern_string(run->info->command),
        .name = g_intern_string(run->info->name),
        .build_id = g_intern_string(build_id(&run->profile, NULL)),
        .has_profile = true,
        .ranks = run->info->ranks,
        .threads = (int)run->counted_threads,
        .uses_mpi = run->uses_mpi,
        .threads_asked = asked ? (int)g_ascii_strtoll(asked, NULL, 10) : 0,
        .settings = hr_recorded_settings(run),
        .unknown_because = g_intern_string(hr_run_unknown_because(run)),
    };
    double *figures = digest->figures;
    for (int figure = 0; figure < HR_RUN_FIGURE_COUNT; figure++)
        figures[figure] = NAN;
    figures[HR_RUN_ELAPSED_S] = run->elapsed_s;
    figures[HR_RUN_TOTAL_S] = run->total_s;
    if (!run->threads_unmeasured) {
        figures[HR_RUN_USEFUL_S] = run->metrics.state_s[HR_USEFUL];
        figures[HR_RUN_INSTRUCTIONS] = useful_count(run, hr_counters_of(run)->instructions);
        figures[HR_RUN_CYCLES] = useful_count(run, hr_counters_of(run)->cycles);
    }
    memcpy(&figures[HR_RUN_EFFICIENCIES], run->metrics.efficiency, sizeof run->metrics.efficiency);
    memcpy(&figures[HR_RUN_SPEEDUPS], run->metrics.speedup, sizeof run->metrics.speedup);
    add_samples(digest, run);
    add_paths(digest, run);
    add_memory(digest, run);
    add_useful_time(digest, run);
    add_regions(digest, run);
    add_unseen(digest, run);
    add_mpi_calls(digest, run);
    return digest;
}

void hr_digest_free(void *pointer) {
    struct hr_digest *digest = pointer;
    for (int kind = 0; kind < HR_PART_KINDS; kind++)
        g_clear_pointer(&digest->parts[kind], g_hash_table_unref);
    g_clear_pointer(&digest->settings, g_hash_table_unref);
    g_free(digest);
}

const char *hr_layout_name(const struct hr_digest *digest) {
    g_autofree char *name =
        digest->threads % digest->ranks
            ? g_strdup_printf("%dr%dt", digest->ranks, digest->threads)
            : g_strdup_printf("%dx%d", digest->ranks, digest->threads / digest->ranks);
    return g_intern_string(name);
}

bool hr_read_sweep_name(const struct hr_digest *run, struct hr_digest *asked) {
    g_auto(GStrv) pieces = g_regex_split_simple(
        "ranks([1-9][0-9]{0,6})-threads([1-9][0-9]{0,6})-run", run->path, G_REGEX_RAW, 0);
    guint count = g_strv_length(pieces);
    gint64 ranks = count > 3 ? g_ascii_strtoll(pieces[count - 3], NULL, 10) : 0;
    gint64 threads = count > 3 ? ranks * g_ascii_strtoll(pieces[count - 2], NULL, 10) : 0;
    *asked = (struct hr_digest){.ranks = (int)ranks, .threads = (int)MIN(threads, G_MAXINT)};
    return threads > 0;
}
