#include "postproc/analysis/code/functions.h"

#include "postproc/analysis/code/join.h"
#include "postproc/analysis/code/tally.h"
#include "postproc/util/sums.h"

#include <math.h>

const char *const hr_category_keys[HR_CATEGORY_COUNT] = {
    "user", "mpi", "openmp", "pthread", "maths", "memory", "string", "io", "system", "other"};
const char *const hr_category_titles[HR_CATEGORY_COUNT] = {
    "User code", "MPI", "OpenMP", "Pthread", "Maths", "Memory", "String", "I/O", "System", "Other"};

/* Fewer samples than this say nothing about a function's counters. */
enum { MIN_COUNTER_SAMPLES = 5 };

/* A standard deviation from a sum and a sum of squares, less what rounding leaves of a zero. */
static double deviation(struct hr_moments moments, size_t count) {
    double mean = moments.sum / (double)count;
    double variance = moments.squares / (double)count - mean * mean;
    return count == 0 ? NAN : variance > 1e-12 * mean * mean ? sqrt(variance) : 0;
}

static void finish_row(const struct hr_functions *functions, const struct hr_tally *tally,
                       const struct hr_routine_tally *sums, struct hr_function_time *row) {
    row->coverage = row->cpu_s / functions->cpu_s;
    row->wall_s = row->coverage * functions->profiled_s;
    row->coverage_deviation = deviation(sums->shares, tally->sampled_threads);
    row->time_deviation_s = deviation(sums->times, tally->sampled_threads);
    bool enough = row->samples >= MIN_COUNTER_SAMPLES;
    row->ipc = enough && sums->cycles > 0 ? sums->instructions / sums->cycles : NAN;
    /* Threads that lack the counter are taken to be as fast as those that have it. */
    row->gflops = enough && sums->flops_s > 0
                      ? 1e-9 * sums->flops / sums->flops_s * row->cpu_s / row->wall_s
                      : NAN;
}

static void add_rates(const struct hr_run_model *run, const struct hr_functions *functions,
                      struct hr_function_time *row) {
    bool known = row->compiled_samples >= MIN_COUNTER_SAMPLES && hr_counts_fit_times(run);
    if (known && isnan(row->gflops))
        row->gflops =
            1e-9 * row->flops / (row->compiled_s / functions->cpu_s * functions->profiled_s);
    row->call_s = known && row->calls > 0 ? row->compiled_s / (double)row->calls : NAN;
}

static int compare_rows(const void *left, const void *right) {
    const struct hr_function_time *a = left, *b = right;
    if (a->cpu_s != b->cpu_s)
        return a->cpu_s > b->cpu_s ? -1 : 1;
    if (a->rank_by_s != b->rank_by_s)
        return a->rank_by_s > b->rank_by_s ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static int compare_libraries(const void *left, const void *right) {
    const struct hr_library_time *a = left, *b = right;
    return a->cpu_s != b->cpu_s ? (a->cpu_s > b->cpu_s ? -1 : 1)
                                : strcmp(a->library->path, b->library->path);
}

static void sum_libraries(struct hr_functions *functions) {
    const struct hr_catalogue *catalogue = functions->catalogue;
    struct hr_library_time *libraries = g_new0(struct hr_library_time, catalogue->library_count);
    for (size_t i = 0; i < functions->count; i++) {
        const struct hr_function_time *row = &functions->rows[i];
        struct hr_library_time *library = &libraries[row->routine->library - catalogue->libraries];
        library->library = row->routine->library;
        library->samples = hr_saturating_add(library->samples, row->samples);
        library->cpu_s += row->cpu_s;
        library->coverage += row->coverage;
    }
    for (size_t i = 0; i < catalogue->library_count; i++)
        if (libraries[i].cpu_s > 0)
            libraries[functions->library_count++] = libraries[i];
    qsort(libraries, functions->library_count, sizeof *libraries, compare_libraries);
    functions->libraries = libraries;
}

const char *hr_why_no_samples(const struct hr_run_model *run) {
    if (!run->timed)
        return "a count profile has no samples. Time the program with `headroom run`.";
    if (hr_run_note(run, "samples"))
        return hr_run_note(run, "samples");
    if (run->info->sample_period_s == 0)
        return "sampling was off. Set HEADROOM_SAMPLE_RATE above 0.";
    return "the program used too little CPU time for a sample. Give it more work.";
}

struct hr_functions *hr_new_functions(const struct hr_run_model *run,
                                      const struct hr_row_name *names, size_t count) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    struct hr_tally tally = hr_tally_samples(run, names, count);
    struct hr_functions *functions = g_new(struct hr_functions, 1);
    *functions =
        (struct hr_functions){.catalogue = catalogue,
                              .rows = g_new(struct hr_function_time, count),
                              .locations = tally.locations,
                              .cpu_s = tally.cpu_s,
                              .profiled_s = tally.cpu_s > 0 ? tally.profiled_s : NAN,
                              .user_code = tally.category_s[HR_CATEGORY_USER] / tally.cpu_s,
                              .missing = tally.cpu_s > 0 ? NULL : hr_why_no_samples(run)};
    memcpy(functions->category_s, tally.category_s, sizeof tally.category_s);
    for (size_t i = 0; i < count; i++) {
        struct hr_function_time row = tally.routines[i].time;
        struct hr_routine_counts counts = i < catalogue->routine_count
                                              ? hr_counts_of_routine(run, &catalogue->routines[i])
                                              : (struct hr_routine_counts){-1, NAN, NAN};
        row.calls = counts.calls;
        row.flops = counts.flops;
        if (row.cpu_s <= 0 && row.compiled_s <= 0 && row.calls < 0 && row.rank_by_s <= 0)
            continue;
        finish_row(functions, &tally, &tally.routines[i], &row);
        add_rates(run, functions, &row);
        functions->samples = hr_saturating_add(functions->samples, row.samples);
        functions->rows[functions->count++] = row;
    }
    g_free(tally.routines);
    qsort(functions->rows, functions->count, sizeof *functions->rows, compare_rows);
    sum_libraries(functions);
    return functions;
}

static void *analyse(const struct hr_run_model *run) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    g_autofree struct hr_row_name *names = g_new0(struct hr_row_name, catalogue->routine_count);
    for (size_t i = 0; i < catalogue->routine_count; i++)
        names[i].routine = &catalogue->routines[i];
    return hr_new_functions(run, names, catalogue->routine_count);
}

void hr_free_functions(void *data) {
    struct hr_functions *functions = data;
    g_free(functions->rows);
    g_free(functions->libraries);
    g_free(functions->locations);
    g_free(functions);
}

const struct hr_functions *hr_functions_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "functions", analyse, hr_free_functions);
}

const struct hr_function_time *hr_most_imbalanced(const struct hr_functions *functions,
                                                  bool over_ranks) {
    const struct hr_function_time *worst = NULL;
    double worst_s = 0;
    for (size_t i = 0; i < functions->count; i++) {
        const struct hr_function_time *row = &functions->rows[i];
        struct hr_excess excess = over_ranks ? row->over_ranks : row->over_threads;
        if (excess.beyond_noise && excess.seconds > worst_s) {
            worst = row;
            worst_s = excess.seconds;
        }
    }
    return worst;
}
