/* Sampled time by function, library and category. */
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/code/join.h"
#include "postproc/analysis/code/scripts.h"
#include "postproc/analysis/paths/inclusive.h"
#include "postproc/analysis/run/flops.h"
#include "postproc/analysis/threads/split.h"
#include "postproc/views/function_id.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/path_figures.h"
#include "postproc/views/report/views.h"

#include <math.h>

static const double KERNEL_MATTERS = 0.02;

static void add_sampling(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_functions *functions = hr_functions_of(run);
    struct hr_section *record =
        hr_add_record(document, "sampling", "Sampled time", "What the function profile rests on");
    HR_ADD_COLUMN(record, "total_s", run->total_s, "Total time", HR_KIND_SECONDS,
                  "With start-up and shut-down", 0);
    HR_ADD_COLUMN(record, "profiled_s", functions->profiled_s, "Profiled time", HR_KIND_SECONDS,
                  "Sampled CPU time of the busiest thread", 0);
    HR_ADD_COLUMN(record, "cpu_s", functions->missing ? NAN : functions->cpu_s, "CPU time",
                  HR_KIND_SECONDS, "Sampled CPU time of all threads", 0);
    HR_ADD_COLUMN(record, "time_in_user_code", functions->user_code, "Time in user code",
                  HR_KIND_SHARE, "Share of that outside system, runtime and maths libraries", 0);
    HR_ADD_COLUMN(record, "samples", functions->samples, "Samples", HR_KIND_COUNT,
                  "Samples of all threads", 0);
    hr_explain_null(record, NULL, functions->missing);
}

/* In a profile without samples, a function that has calls still has a row. */
static double if_sampled(const struct hr_function_time *time, double value) {
    return isnan(time->coverage) ? NAN : value;
}

static const char *symbol_of(const struct hr_routine *routine) {
    return routine->function ? hr_known_text(routine->function->symbol) : NULL;
}

static void add_function_columns(struct hr_section *table, const struct hr_run_model *run,
                                 const struct hr_function_time *times) {
    HR_ADD_COLUMN(table, "name", times[row].routine->name, "Function", HR_KIND_TEXT,
                  "Its name, or module+offset where it has none", 0);
    HR_ADD_COLUMN(table, "module", times[row].routine->library->name, "Module", HR_KIND_TEXT,
                  "The executable or library that holds it", 0);
    HR_ADD_COLUMN(table, "coverage", times[row].coverage, "Coverage", HR_KIND_SHARE,
                  "Its share of all sampled CPU time, without callees", 0);
    HR_ADD_COLUMN(table, "wall_s", times[row].wall_s, "Time", HR_KIND_SECONDS,
                  "Time with respect to wall time: coverage × profiled time", 0);
    hr_add_inclusive_columns(table, run);
    bool kernel_matters =
        hr_kernel_totals_of(run).sampled_kernel_s > KERNEL_MATTERS * hr_functions_of(run)->cpu_s;
    HR_ADD_COLUMN(table, "system_share", times[row].system_s / times[row].cpu_s, "In kernel",
                  HR_KIND_SHARE,
                  "The share of its CPU time that is in page faults and system calls",
                  HR_ESTIMATE | (kernel_matters ? HR_OPTIONAL : HR_DETAIL));
    HR_ADD_COLUMN(table, "system_s", if_sampled(&times[row], times[row].system_s), "Kernel time",
                  HR_KIND_SECONDS, "That time, summed over threads", HR_ESTIMATE | HR_DETAIL);
    hr_explain_null(table, "system_share", hr_why_no_activities(run));
    hr_explain_null(table, "system_s", hr_why_no_activities(run));
    HR_ADD_COLUMN(table, "calls", hr_known(times[row].calls), "Calls", HR_KIND_COUNT,
                  "Exact calls by all threads", 0);
    HR_ADD_COLUMN(table, "time_per_call_s", times[row].call_s, "Each call", HR_KIND_SECONDS,
                  "Its CPU time for each call, with only the callees that were inlined",
                  HR_ESTIMATE);
    HR_ADD_COLUMN(table, "flops", times[row].flops, "Flops", HR_KIND_COUNT,
                  "Exact floating-point operations in its machine code", HR_DETAIL);
    HR_ADD_COLUMN(table, "max_thread_s", if_sampled(&times[row], times[row].max_thread_s), "Max",
                  HR_KIND_SECONDS, "Its time on the thread that spent most in it", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "threads", if_sampled(&times[row], times[row].threads), "Threads",
                  HR_KIND_COUNT, "Threads that have a sample in it", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "gflops", times[row].gflops, "GFLOP/s", HR_KIND_NUMBER,
                  "Its flops on all threads over its time", HR_ESTIMATE | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "ipc", times[row].ipc, "IPC", HR_KIND_NUMBER,
                  "Instructions for each cycle", HR_ESTIMATE | HR_OPTIONAL);
    HR_ADD_COLUMN(
        table, "coverage_deviation", times[row].coverage_deviation, "σ coverage", HR_KIND_SHARE,
        "Standard deviation over threads of its share of each thread's time", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "time_deviation_s", times[row].time_deviation_s, "σ time", HR_KIND_SECONDS,
                  "Standard deviation over threads of its time", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "size_bytes", hr_known(times[row].routine->size_bytes), "Size",
                  HR_KIND_BYTES, "Size of its machine code", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "cpu_s", if_sampled(&times[row], times[row].cpu_s), "CPU time",
                  HR_KIND_SECONDS, "Its sampled time, summed over threads", HR_DETAIL);
    HR_ADD_COLUMN(table, "compiled_s", if_sampled(&times[row], times[row].compiled_s),
                  "In its code", HR_KIND_SECONDS,
                  "CPU time in its machine code, with what was inlined into it", HR_DETAIL);
    HR_ADD_COLUMN(table, "inlined", times[row].routine->only_inlined, "Inlined", HR_KIND_FLAG,
                  "It was seen only inside the code of other functions", HR_DETAIL);
    HR_ADD_COLUMN(table, "samples", times[row].samples, "Samples", HR_KIND_COUNT, "Samples in it",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "category", hr_category_keys[times[row].routine->category], "Category",
                  HR_KIND_TEXT, "What kind of code it is", HR_DETAIL);
    HR_ADD_COLUMN(table, "parent", hr_known_text(times[row].routine->parent), "Parent",
                  HR_KIND_TEXT, "For an OpenMP body, the function that it is part of", HR_DETAIL);
    HR_ADD_COLUMN(table, "file", hr_known_text(times[row].routine->file), "File", HR_KIND_TEXT,
                  "Where it is defined", HR_DETAIL);
    HR_ADD_COLUMN(table, "line", hr_positive(times[row].routine->line), "Line", HR_KIND_ID,
                  "Where it is defined", HR_DETAIL);
    HR_ADD_COLUMN(table, "symbol", symbol_of(times[row].routine), "Symbol", HR_KIND_TEXT,
                  "The linker's name for it", HR_DETAIL);
}

/* Text leaves out a column in which no row has a value. */
static void explain_column(struct hr_section *table, const char *key, const char *reason) {
    size_t column = hr_find_column(table, key);
    hr_explain_null(table, key, reason);
    for (size_t row = 0; row < hr_row_count(table); row++)
        if (!hr_cell_is_null(&hr_column_at(table, column)->field, hr_cell_at(table, row, column)))
            return;
    hr_flag_column(table, key, HR_DETAIL);
}

static void add_functions(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_functions *functions = hr_named_functions_of(run);
    struct hr_section *table =
        hr_add_table(document, "functions", "Functions",
                     "Sampled CPU time, without and with callees", functions->count);
    table->text_rows = 20;
    add_function_columns(table, run, functions->rows);
    HR_ADD_FIELD(table, hr_function_id_field, functions->rows[row].id);
    explain_column(
        table, "calls",
        "calls are counted by `headroom count`, or in code built with -finstrument-functions.");
    explain_column(table, "time_per_call_s", "it takes counted calls, and 5 samples.");
    explain_column(table, "flops", hr_no_counts_because);
    explain_column(table, "gflops",
                   "it takes a counter of floating-point operations or else a count profile after "
                   "--counts, and 5 samples.");
    if (hr_flops_caveat(run) && hr_find_column(table, "gflops") >= 0)
        hr_add_note(table, "%s", hr_flops_caveat(run));
    if (hr_run_counts_doubt(run))
        hr_add_note(table, "%s", hr_run_counts_doubt(run));
    explain_column(table, "ipc",
                   "it takes the counters PAPI_TOT_INS and PAPI_TOT_CYC, and 5 samples.");
    if (run->thread_count == 1) {
        static const char *const keys[] = {"max_thread_s", "threads", "coverage_deviation",
                                           "time_deviation_s"};
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            hr_flag_column(table, keys[i], HR_DETAIL);
    }
    HR_EACH(note, &run->profile, notes)
        if (strcmp(note->topic, "symbols") == 0)
            hr_add_note(table, "%s", note->text);
    hr_note_unnamed_python(table, run);
    if (functions->missing)
        hr_explain_null(table, "coverage", functions->missing);
}

struct imbalance {
    const struct hr_routine *routine;
    const char *over;
    struct hr_excess excess;
};

static void list_if_beyond_noise(GArray *list, struct imbalance imbalance) {
    if (imbalance.excess.beyond_noise)
        g_array_append_val(list, imbalance);
}

static void add_imbalance(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_functions *functions = hr_named_functions_of(run);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct imbalance));
    for (size_t i = 0; i < functions->count; i++) {
        const struct hr_function_time *time = &functions->rows[i];
        if (!run->uneven_saves)
            list_if_beyond_noise(list,
                                 (struct imbalance){time->routine, "ranks", time->over_ranks});
        list_if_beyond_noise(list,
                             (struct imbalance){time->routine, "threads", time->over_threads});
    }
    const struct imbalance *found = (void *)list->data;
    struct hr_section *table = hr_add_table(
        document, "imbalanced_functions", "Functions that cause imbalance",
        "Where the slowest rank or thread exceeds the mean by more than sampling noise", list->len);
    table->text_rows = 10;
    table->data_only = run->counted_threads < 2 || functions->missing;
    HR_ADD_COLUMN(table, "name", found[row].routine->name, "Function", HR_KIND_TEXT, "Its name", 0);
    HR_ADD_COLUMN(table, "over", found[row].over, "Over", HR_KIND_TEXT,
                  "ranks, or the threads of one rank", 0);
    HR_ADD_COLUMN(table, "excess_s", found[row].excess.seconds, "Excess", HR_KIND_SECONDS,
                  "By how much its useful time on the slowest exceeds the mean", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "share", found[row].excess.seconds / run->elapsed_s, "Of elapsed",
                  HR_KIND_SHARE, "That as a share of the elapsed time", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "rank", found[row].excess.rank, "Rank", HR_KIND_ID, "The slowest", 0);
    HR_ADD_COLUMN(table, "thread", found[row].excess.thread, "Thread", HR_KIND_ID, "The slowest",
                  0);
    HR_ADD_COLUMN(table, "module", found[row].routine->library->name, "Module", HR_KIND_TEXT,
                  "The executable or library that holds it", HR_OPTIONAL);
    hr_sort_rows(table, "excess_s", true);
    if (run->uneven_saves && !table->data_only)
        hr_add_note(table, "Ranks cannot be compared, as they were saved at different times.");
    else if (list->len == 0 && !table->data_only)
        hr_add_note(table, "No function's imbalance stands out from the sampling noise.");
}

static void add_libraries(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_functions *functions = hr_functions_of(run);
    const struct hr_library_time *times = functions->libraries;
    struct hr_section *table = hr_add_table(document, "libraries", "Libraries",
                                            "Sampled CPU time by file", functions->library_count);
    table->text_rows = 10;
    HR_ADD_COLUMN(table, "module", times[row].library->name, "Module", HR_KIND_TEXT,
                  "The executable or library", 0);
    HR_ADD_COLUMN(table, "coverage", times[row].coverage, "Coverage", HR_KIND_SHARE,
                  "Its share of all sampled CPU time", HR_BAR);
    HR_ADD_COLUMN(table, "wall_s", times[row].coverage * functions->profiled_s, "Time",
                  HR_KIND_SECONDS, "Coverage × profiled time", 0);
    HR_ADD_COLUMN(table, "category", hr_category_keys[times[row].library->category], "Category",
                  HR_KIND_TEXT, "Judged by its name; --user-code overrides that", 0);
    HR_ADD_COLUMN(table, "size_bytes", hr_known(times[row].library->code_bytes), "Size",
                  HR_KIND_BYTES, "Size of its executable segments", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "cpu_s", times[row].cpu_s, "CPU time", HR_KIND_SECONDS,
                  "Its sampled time, summed over threads", HR_DETAIL);
    HR_ADD_COLUMN(table, "samples", times[row].samples, "Samples", HR_KIND_COUNT, "Samples in it",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "path", hr_known_text(times[row].library->path), "Path", HR_KIND_TEXT,
                  "Where it was loaded from", HR_DETAIL);
    double share;
    g_autofree char *package = hr_busy_package(run, &share);
    if (package)
        hr_add_note(table,
                    "The installed package %s has %s of the time, and counts as a library. If it "
                    "is yours, run with HEADROOM_USER_CODE='*/%s/*'.",
                    package, hr_show(HR_KIND_SHARE, share).text, package);
}

static void add_categories(const struct hr_functions *functions, struct hr_document *document) {
    const double *category_s = functions->category_s;
    struct hr_section *table =
        hr_add_table(document, "categories", "Categories", "Sampled CPU time by kind of code",
                     functions->missing ? 0 : HR_CATEGORY_COUNT);
    HR_ADD_COLUMN(table, "title", hr_category_titles[row], "Category", HR_KIND_TEXT,
                  "Library code inside an MPI call or OpenMP wait counts as MPI or OpenMP", 0);
    HR_ADD_COLUMN(table, "coverage", category_s[row] / functions->cpu_s, "Coverage", HR_KIND_SHARE,
                  "Its share of all sampled CPU time", HR_BAR);
    HR_ADD_COLUMN(table, "wall_s", category_s[row] / functions->cpu_s * functions->profiled_s,
                  "Time", HR_KIND_SECONDS, "Coverage × profiled time", 0);
    HR_ADD_COLUMN(table, "cpu_s", category_s[row], "CPU time", HR_KIND_SECONDS,
                  "Its sampled time, summed over threads", HR_DETAIL);
    HR_ADD_COLUMN(table, "category", hr_category_keys[row], "Key", HR_KIND_TEXT,
                  "As in the tables of functions and libraries", HR_DETAIL);
}

void hr_view_functions(const struct hr_run_model *run, struct hr_document *document) {
    add_sampling(run, document);
    add_functions(run, document);
    add_imbalance(run, document);
    add_libraries(run, document);
    add_categories(hr_functions_of(run), document);
}
