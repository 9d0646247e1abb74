/* The function table of every side, next to each other. */
#include "postproc/views/compare/views.h"
#include "postproc/views/side_by_side.h"

#include <inttypes.h>
#include <math.h>

enum { TEXT_ROWS = 15 };

struct function {
    const struct hr_benchmark *benchmark;
    const struct hr_program_part *part;
};

static double mean(struct function function, size_t side, enum hr_part_figure figure) {
    const GPtrArray *repeats = function.benchmark->repeats[side];
    return hr_find_part(repeats, function.part) ? hr_part_mean(repeats, function.part, figure)
                                                : NAN;
}

static double highest_coverage(struct function function) {
    double most = 0;
    for (size_t side = 0; side < function.benchmark->side_count; side++)
        most = fmax(most, mean(function, side, HR_PART_COVERAGE));
    return most;
}

static const char *address_of(struct hr_document *document, struct function function, size_t side) {
    const struct hr_program_part *own =
        hr_find_part(function.benchmark->repeats[side], function.part);
    return own && own->offset ? hr_printed(document, "0x%" PRIx64, own->offset) : NULL;
}

static GArray *list_functions(const struct hr_comparison *comparison) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct function));
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = comparison->benchmarks->pdata[i];
        g_autoptr(GPtrArray) parts =
            hr_list_parts(benchmark->repeats, benchmark->side_count, HR_FUNCTION);
        for (guint part = 0; part < parts->len; part++) {
            struct function function = {benchmark, parts->pdata[part]};
            g_array_append_val(list, function);
        }
    }
    return list;
}

void hr_compare_functions(const void *subject, struct hr_document *document) {
    const struct hr_comparison *comparison = subject;
    g_autoptr(GArray) list = list_functions(comparison);
    const struct function *functions = (void *)list->data;
    struct hr_section *table =
        hr_add_table(document, "functions", "Functions",
                     "Means over repeats. NA where a run has no sample in the function", list->len);
    table->text_rows = TEXT_ROWS;
    table->null_text = "NA";
    HR_ADD_FIELD(table, hr_benchmark_field, functions[row].benchmark->name);
    HR_ADD_COLUMN(table, "name", functions[row].part->name, "Function", HR_KIND_TEXT,
                  "Without the suffixes that compilers add", 0);
    HR_ADD_COLUMN(table, "module", functions[row].part->module, "Module", HR_KIND_TEXT,
                  "The executable or library that holds it", HR_OPTIONAL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "coverage",
                       mean(functions[row], run, HR_PART_COVERAGE), "Coverage", HR_KIND_SHARE,
                       "Its share of all sampled CPU time", 0);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "wall_s", mean(functions[row], run, HR_PART_WALL_S),
                       "Time", HR_KIND_SECONDS,
                       "With respect to wall time: coverage × profiled time", 0);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "max_thread_s",
                       mean(functions[row], run, HR_PART_CRITICAL_S), "Max", HR_KIND_SECONDS,
                       "On the thread that spent most in it", HR_DETAIL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "threads",
                       mean(functions[row], run, HR_PART_THREADS), "Threads", HR_KIND_COUNT,
                       "Threads that have a sample in it", HR_DETAIL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "gflops", mean(functions[row], run, HR_PART_GFLOPS),
                       "GFLOP/s", HR_KIND_NUMBER, "From counters", HR_DETAIL | HR_ESTIMATE);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "coverage_deviation",
                       mean(functions[row], run, HR_PART_COVERAGE_DEVIATION), "σ coverage",
                       HR_KIND_SHARE, "Of its coverage, over threads", HR_DETAIL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "time_deviation_s",
                       mean(functions[row], run, HR_PART_TIME_DEVIATION_S), "σ time",
                       HR_KIND_SECONDS, "Of its time, over threads", HR_DETAIL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "size_bytes",
                       mean(functions[row], run, HR_PART_SIZE_BYTES), "Size", HR_KIND_BYTES,
                       "Of its code", HR_DETAIL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "address",
                       address_of(document, functions[row], run), "Address", HR_KIND_TEXT,
                       "In its module, as objdump shows it", HR_DETAIL);
    HR_ADD_COLUMN(table, "max_coverage", highest_coverage(functions[row]), "Highest coverage",
                  HR_KIND_SHARE, "In any of the runs: the table's order", HR_DETAIL);
    if (comparison->benchmarks->len == 1)
        hr_flag_column(table, "benchmark", HR_DETAIL);
    hr_sort_rows(table, "max_coverage", true);
}
