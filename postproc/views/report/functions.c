/* Sampled time by function, library and category. */
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/code/join.h"
#include "postproc/views/report/views.h"

#include <math.h>

static const struct hr_field sampling_fields[] = {
    {"total_s", "Total time", HR_KIND_SECONDS, "With start-up and shut-down", 0},
    {"profiled_s", "Profiled time", HR_KIND_SECONDS, "Sampled CPU time of the busiest thread", 0},
    {"cpu_s", "CPU time", HR_KIND_SECONDS, "Sampled CPU time of all threads", 0},
    {"time_in_user_code", "Time in user code", HR_KIND_SHARE,
     "Share of that outside system, runtime and maths libraries", 0},
    {"samples", "Samples", HR_KIND_COUNT, "Samples of all threads", 0},
    {0}};

static void add_sampling(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_functions *functions = hr_functions_of(run);
    struct hr_section *record =
        hr_add_record(document, "sampling", "Sampled time", "What the function profile rests on",
                      sampling_fields);
    hr_put_number(record, run->total_s);
    hr_put_number(record, functions->profiled_s);
    hr_put_number(record, functions->missing ? NAN : functions->cpu_s);
    hr_put_number(record, functions->user_code);
    hr_put_integer(record, functions->samples);
    hr_explain_null(record, NULL, functions->missing);
}

static const struct hr_field function_fields[] = {
    {"name", "Function", HR_KIND_TEXT, "Its name, or module+offset where it has none", 0},
    {"module", "Module", HR_KIND_TEXT, "The executable or library that holds it", 0},
    {"coverage", "Coverage", HR_KIND_SHARE, "Its share of all sampled CPU time, without callees",
     0},
    {"wall_s", "Time", HR_KIND_SECONDS, "Time with respect to wall time: coverage × profiled time",
     0},
    {"calls", "Calls", HR_KIND_COUNT, "Exact calls by all threads", 0},
    {"time_per_call_s", "Each call", HR_KIND_SECONDS, "Its CPU time for each call, without callees",
     HR_ESTIMATE},
    {"flops", "Flops", HR_KIND_COUNT, "Exact floating-point operations, without callees",
     HR_DETAIL},
    {"max_thread_s", "Max", HR_KIND_SECONDS, "Its time on the thread that spent most in it",
     HR_OPTIONAL},
    {"threads", "Threads", HR_KIND_COUNT, "Threads that have a sample in it", HR_OPTIONAL},
    {"gflops", "GFLOP/s", HR_KIND_NUMBER, "Its flops on all threads over its time",
     HR_ESTIMATE | HR_OPTIONAL},
    {"ipc", "IPC", HR_KIND_NUMBER, "Instructions for each cycle", HR_ESTIMATE | HR_OPTIONAL},
    {"coverage_deviation", "σ coverage", HR_KIND_SHARE,
     "Standard deviation over threads of its share of each thread's time", HR_OPTIONAL},
    {"time_deviation_s", "σ time", HR_KIND_SECONDS, "Standard deviation over threads of its time",
     HR_OPTIONAL},
    {"size_bytes", "Size", HR_KIND_BYTES, "Size of its machine code", HR_OPTIONAL},
    {"cpu_s", "CPU time", HR_KIND_SECONDS, "Its sampled time, summed over threads", HR_DETAIL},
    {"samples", "Samples", HR_KIND_COUNT, "Samples in it", HR_DETAIL},
    {"category", "Category", HR_KIND_TEXT, "What kind of code it is", HR_DETAIL},
    {"parent", "Parent", HR_KIND_TEXT, "For an OpenMP body, the function that it is part of",
     HR_DETAIL},
    {"file", "File", HR_KIND_TEXT, "Where it is defined", HR_DETAIL},
    {"line", "Line", HR_KIND_ID, "Where it is defined", HR_DETAIL},
    {"symbol", "Symbol", HR_KIND_TEXT, "The linker's name for it", HR_DETAIL},
    {0}};

static void put_function(struct hr_section *table, const struct hr_function_time *row) {
    const struct hr_routine *routine = row->routine;
    hr_put_text(table, routine->name);
    hr_put_text(table, routine->library->name);
    hr_put_number(table, row->coverage);
    hr_put_number(table, row->wall_s);
    hr_put_known_integer(table, row->calls);
    hr_put_number(table, row->call_s);
    hr_put_number(table, row->flops);
    hr_put_number(table, isnan(row->coverage) ? NAN : row->max_thread_s);
    hr_put_known_integer(table, isnan(row->coverage) ? -1 : row->threads);
    hr_put_number(table, row->gflops);
    hr_put_number(table, row->ipc);
    hr_put_number(table, row->coverage_deviation);
    hr_put_number(table, row->time_deviation_s);
    hr_put_known_integer(table, routine->size_bytes);
    hr_put_number(table, isnan(row->coverage) ? NAN : row->cpu_s);
    hr_put_integer(table, row->samples);
    hr_put_text(table, hr_category_keys[routine->category]);
    hr_put_known_text(table, routine->parent);
    hr_put_known_text(table, routine->file);
    hr_put_known_integer(table, routine->line > 0 ? routine->line : -1);
    hr_put_known_text(table, routine->function ? routine->function->symbol : "");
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
    const struct hr_functions *functions = hr_functions_of(run);
    struct hr_section *table = hr_add_table(document, "functions", "Functions",
                                            "Sampled CPU time, without callees", function_fields);
    table->text_rows = 20;
    for (size_t i = 0; i < functions->count; i++)
        put_function(table, &functions->rows[i]);
    explain_column(
        table, "calls",
        "calls are counted by `headroom count`, or in code built with -finstrument-functions.");
    explain_column(table, "time_per_call_s", "it takes counted calls, and 5 samples.");
    explain_column(table, "flops", hr_no_counts_because);
    explain_column(table, "gflops",
                   "it takes the counter PAPI_FP_OPS or PAPI_DP_OPS or else a count profile after "
                   "--counts, and 5 samples.");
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
    if (functions->missing)
        hr_explain_null(table, "coverage", functions->missing);
}

static const struct hr_field imbalance_fields[] = {
    {"name", "Function", HR_KIND_TEXT, "Its name", 0},
    {"over", "Over", HR_KIND_TEXT, "ranks, or the threads of one rank", 0},
    {"excess_s", "Excess", HR_KIND_SECONDS,
     "By how much its useful time on the slowest exceeds the mean", HR_ESTIMATE},
    {"share", "Of elapsed", HR_KIND_SHARE, "That as a share of the elapsed time", HR_ESTIMATE},
    {"rank", "Rank", HR_KIND_ID, "The slowest", 0},
    {"thread", "Thread", HR_KIND_ID, "The slowest", 0},
    {"module", "Module", HR_KIND_TEXT, "The executable or library that holds it", HR_OPTIONAL},
    {0}};

static void put_excess(struct hr_section *table, const struct hr_routine *routine, const char *over,
                       struct hr_excess excess, double elapsed_s) {
    if (!excess.beyond_noise)
        return;
    hr_put_text(table, routine->name);
    hr_put_text(table, over);
    hr_put_number(table, excess.seconds);
    hr_put_number(table, excess.seconds / elapsed_s);
    hr_put_integer(table, excess.rank);
    hr_put_integer(table, excess.thread);
    hr_put_text(table, routine->library->name);
}

static void add_imbalance(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_functions *functions = hr_functions_of(run);
    struct hr_section *table = hr_add_table(
        document, "imbalanced_functions", "Functions that cause imbalance",
        "Where the slowest rank or thread exceeds the mean by more than sampling noise",
        imbalance_fields);
    table->text_rows = 10;
    table->data_only = run->counted_threads < 2 || functions->missing;
    for (const struct hr_function_time *row = functions->rows;
         row < functions->rows + functions->count; row++) {
        put_excess(table, row->routine, "ranks", row->over_ranks, run->elapsed_s);
        put_excess(table, row->routine, "threads", row->over_threads, run->elapsed_s);
    }
    hr_sort_rows(table, "excess_s", true);
    if (hr_row_count(table) == 0 && !table->data_only)
        hr_add_note(table, "No function's imbalance stands out from the sampling noise.");
}

static const struct hr_field library_fields[] = {
    {"module", "Module", HR_KIND_TEXT, "The executable or library", 0},
    {"coverage", "Coverage", HR_KIND_SHARE, "Its share of all sampled CPU time", HR_BAR},
    {"wall_s", "Time", HR_KIND_SECONDS, "Coverage × profiled time", 0},
    {"category", "Category", HR_KIND_TEXT, "Judged by its name; --user-code overrides that", 0},
    {"size_bytes", "Size", HR_KIND_BYTES, "Size of its executable segments", HR_OPTIONAL},
    {"cpu_s", "CPU time", HR_KIND_SECONDS, "Its sampled time, summed over threads", HR_DETAIL},
    {"samples", "Samples", HR_KIND_COUNT, "Samples in it", HR_DETAIL},
    {"path", "Path", HR_KIND_TEXT, "Where it was loaded from", HR_DETAIL},
    {0}};

static void add_libraries(const struct hr_functions *functions, struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "libraries", "Libraries",
                                            "Sampled CPU time by file", library_fields);
    table->text_rows = 10;
    for (size_t i = 0; i < functions->library_count; i++) {
        const struct hr_library_time *row = &functions->libraries[i];
        hr_put_text(table, row->library->name);
        hr_put_number(table, row->coverage);
        hr_put_number(table, row->coverage * functions->profiled_s);
        hr_put_text(table, hr_category_keys[row->library->category]);
        hr_put_known_integer(table, row->library->code_bytes);
        hr_put_number(table, row->cpu_s);
        hr_put_integer(table, row->samples);
        hr_put_known_text(table, row->library->path);
    }
}

static const struct hr_field category_fields[] = {
    {"title", "Category", HR_KIND_TEXT,
     "Library code inside an MPI call or OpenMP wait counts as MPI or OpenMP", 0},
    {"coverage", "Coverage", HR_KIND_SHARE, "Its share of all sampled CPU time", HR_BAR},
    {"wall_s", "Time", HR_KIND_SECONDS, "Coverage × profiled time", 0},
    {"cpu_s", "CPU time", HR_KIND_SECONDS, "Its sampled time, summed over threads", HR_DETAIL},
    {"category", "Key", HR_KIND_TEXT, "As in the tables of functions and libraries", HR_DETAIL},
    {0}};

static void add_categories(const struct hr_functions *functions, struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "categories", "Categories",
                                            "Sampled CPU time by kind of code", category_fields);
    for (int category = 0; !functions->missing && category < HR_CATEGORY_COUNT; category++) {
        double coverage = functions->category_s[category] / functions->cpu_s;
        hr_put_text(table, hr_category_titles[category]);
        hr_put_number(table, coverage);
        hr_put_number(table, coverage * functions->profiled_s);
        hr_put_number(table, functions->category_s[category]);
        hr_put_text(table, hr_category_keys[category]);
    }
}

void hr_view_functions(const struct hr_run_model *run, struct hr_document *document) {
    if (document->sections->len == 0)
        document->csv_table = "functions";
    add_sampling(run, document);
    add_functions(run, document);
    add_imbalance(run, document);
    add_libraries(hr_functions_of(run), document);
    add_categories(hr_functions_of(run), document);
}
