/* The function table of every side, next to each other. */
#include "postproc/views/compare/views.h"
#include "postproc/views/side_by_side.h"

#include <inttypes.h>
#include <math.h>

enum { TEXT_ROWS = 15 };

static const struct {
    enum hr_part_figure figure;
    struct hr_field field;
} columns[] = {
    {HR_PART_COVERAGE,
     {"coverage", "Coverage", HR_KIND_SHARE, "Its share of all sampled CPU time", 0}},
    {HR_PART_WALL_S,
     {"wall_s", "Time", HR_KIND_SECONDS, "With respect to wall time: coverage × profiled time", 0}},
    {HR_PART_CRITICAL_S,
     {"max_thread_s", "Max", HR_KIND_SECONDS, "On the thread that spent most in it", HR_DETAIL}},
    {HR_PART_THREADS,
     {"threads", "Threads", HR_KIND_COUNT, "Threads that have a sample in it", HR_DETAIL}},
    {HR_PART_GFLOPS,
     {"gflops", "GFLOP/s", HR_KIND_NUMBER, "From counters", HR_DETAIL | HR_ESTIMATE}},
    {HR_PART_COVERAGE_DEVIATION,
     {"coverage_deviation", "σ coverage", HR_KIND_SHARE, "Of its coverage, over threads",
      HR_DETAIL}},
    {HR_PART_TIME_DEVIATION_S,
     {"time_deviation_s", "σ time", HR_KIND_SECONDS, "Of its time, over threads", HR_DETAIL}},
    {HR_PART_SIZE_BYTES, {"size_bytes", "Size", HR_KIND_BYTES, "Of its code", HR_DETAIL}},
};

static void put_function(struct hr_section *table, const struct hr_benchmark *benchmark,
                         const struct hr_part *part) {
    hr_put_text(table, benchmark->name);
    hr_put_text(table, part->name);
    hr_put_text(table, part->module);
    double most = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        for (size_t side = 0; side < benchmark->side_count; side++) {
            const GPtrArray *repeats = benchmark->repeats[side];
            double mean = hr_part_mean(repeats, part, columns[i].figure);
            hr_put_number(table, hr_find_part(repeats, part) ? mean : NAN);
            if (columns[i].figure == HR_PART_COVERAGE)
                most = fmax(most, mean);
        }
    for (size_t side = 0; side < benchmark->side_count; side++) {
        const struct hr_part *own = hr_find_part(benchmark->repeats[side], part);
        if (own && own->offset)
            hr_put_format(table, "0x%" PRIx64, own->offset);
        else
            hr_put_null(table);
    }
    hr_put_number(table, most);
}

void hr_compare_functions(const void *subject, struct hr_document *document) {
    static const struct hr_field fields[] = {
        {"name", "Function", HR_KIND_TEXT, "Without the suffixes that compilers add", 0},
        {"module", "Module", HR_KIND_TEXT, "The executable or library that holds it", HR_OPTIONAL},
        {0}};
    const struct hr_comparison *comparison = subject;
    const char *const *runs = (const char *const *)comparison->runs;
    struct hr_section *table =
        hr_add_table(document, "functions", "Functions",
                     "Means over repeats. NA where a run has no sample in the function", NULL);
    hr_add_field(table, &hr_benchmark_field);
    hr_add_fields(table, NULL, fields);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        hr_add_run_fields(table, &columns[i].field, runs);
    hr_add_run_fields(table,
                      &(struct hr_field){"address", "Address", HR_KIND_TEXT,
                                         "In its module, as objdump shows it", HR_DETAIL},
                      runs);
    hr_add_field(table, &(struct hr_field){"max_coverage", "Highest coverage", HR_KIND_SHARE,
                                           "In any of the runs: the table's order", HR_DETAIL});
    if (comparison->benchmarks->len == 1)
        hr_flag_column(table, "benchmark", HR_DETAIL);
    table->text_rows = TEXT_ROWS;
    table->null_text = "NA";
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = comparison->benchmarks->pdata[i];
        g_autoptr(GPtrArray) parts =
            hr_list_parts(benchmark->repeats, benchmark->side_count, HR_FUNCTION);
        for (guint part = 0; part < parts->len; part++)
            put_function(table, benchmark, parts->pdata[part]);
    }
    hr_sort_rows(table, "max_coverage", true);
}
