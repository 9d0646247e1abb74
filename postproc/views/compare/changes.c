/* The differences, with their noise: of elapsed times, programs, functions and libraries. */
#include "postproc/util/words.h"
#include "postproc/views/compare/views.h"

#include <math.h>

/* A function is interesting if it takes this much of the time, or if it changed. */
#define INTERESTING_COVERAGE 0.05

const struct hr_field hr_side_field = {"run", "Run", HR_KIND_TEXT,
                                       "r0 is the first profile or folder that was named", 0};
const struct hr_field hr_benchmark_field = {"benchmark", "Benchmark", HR_KIND_TEXT,
                                            "Its subfolder, or its program", 0};

static const char *const outcome_names[] = {[HR_NO_VERDICT] = NULL, [HR_UNCHANGED] = "no change",
                                            [HR_FASTER] = "faster", [HR_SLOWER] = "slower",
                                            [HR_NEW] = "new",       [HR_GONE] = "gone",
                                            [HR_MOVED] = "moved"};

static const struct hr_field name_fields[] = {
    {"name", "Name", HR_KIND_TEXT, "Without the suffixes that compilers add", 0},
    {"module", "Module", HR_KIND_TEXT, "The executable or library that holds it", HR_DETAIL},
    {0}};

static const struct hr_field change_fields[] = {
    {"before_s", "Before", HR_KIND_SECONDS, "Mean over the repeats of r0", 0},
    {"after_s", "After", HR_KIND_SECONDS, "Mean over the repeats of this run", 0},
    {"difference_s", "Difference", HR_KIND_SECONDS, "After less before", HR_SIGNED | HR_DETAIL},
    {"relative", "Change", HR_KIND_SHARE, "The difference over the time before", HR_SIGNED},
    {"sigma", "σ", HR_KIND_SHARE,
     "The noise of one run over the time before: from the repeats, and for CPU time never below "
     "the "
     "counting noise of the samples",
     HR_DETAIL},
    {"sigmas", "Multiple of σ", HR_KIND_NUMBER, "The size of the difference over the noise",
     HR_DETAIL},
    {"variability", "Against noise", HR_KIND_TEXT, "The change as a multiple of the noise", 0},
    {"verdict", "Verdict", HR_KIND_TEXT,
     "slower or faster beyond both the noise and the threshold, or no change. Also new, gone, and "
     "moved for time taken over from what is gone",
     0},
    {"regression", "Regression", HR_KIND_FLAG, "Whether it fails --fail-on-regression", HR_DETAIL},
    {0}};

static const struct hr_field part_fields[] = {
    {"samples_before", "Samples", HR_KIND_COUNT, "Mean over the repeats of r0", HR_OPTIONAL},
    {"samples_after", "after", HR_KIND_COUNT, "Mean over the repeats of this run", HR_DETAIL},
    {"samples_difference", "+/-", HR_KIND_COUNT, "After less before", HR_SIGNED | HR_OPTIONAL},
    {"size_before_bytes", "Size", HR_KIND_BYTES, "Of its code in r0", HR_OPTIONAL},
    {"size_after_bytes", "after", HR_KIND_BYTES, "Of its code in this run", HR_DETAIL},
    {"size_difference_bytes", "+/-", HR_KIND_BYTES, "After less before", HR_SIGNED | HR_OPTIONAL},
    {"size_relative", "Size change", HR_KIND_SHARE, "That over the size before",
     HR_SIGNED | HR_DETAIL},
    {0}};

static double sigmas(const struct hr_change *change) {
    return change->difference == 0 && change->sigma == 0 ? 0
                                                         : fabs(change->difference) / change->sigma;
}

char *hr_variability_text(const struct hr_difference *row) {
    double multiple = sigmas(&row->change);
    if (isnan(multiple) || row->before_s == 0)
        return NULL;
    return g_strdup_printf("%s%.*fσ (σ=%s)", multiple > 999 ? ">" : "", multiple < 99.95,
                           fmin(multiple, 999),
                           hr_show(HR_KIND_SHARE, row->change.sigma / row->before_s).text);
}

static void put_change(struct hr_section *table, const struct hr_difference *row) {
    g_autofree char *variability = hr_variability_text(row);
    hr_put_number(table, row->before_s);
    hr_put_number(table, row->after_s);
    hr_put_number(table, row->change.difference);
    hr_put_number(table, row->change.relative);
    hr_put_number(table, row->change.sigma / row->before_s);
    hr_put_number(table, sigmas(&row->change));
    hr_put_text(table, variability);
    hr_put_text(table, outcome_names[row->outcome]);
    hr_put_integer(table, row->is_regression);
}

/* Returns the relative change. */
static double put_pair(struct hr_section *table, const struct hr_difference *row,
                       enum hr_part_figure figure) {
    double before = round(hr_part_mean(row->benchmark->repeats[0], row->part, figure));
    double after = round(hr_part_mean(row->benchmark->repeats[row->side], row->part, figure));
    hr_put_number(table, before);
    hr_put_number(table, after);
    hr_put_number(table, after - before);
    return after / before - 1;
}

static void put_row(struct hr_section *table, const struct hr_comparison *comparison,
                    const struct hr_difference *row) {
    hr_put_text(table, row->benchmark->name);
    if (row->part) {
        hr_put_text(table, row->part->name);
        hr_put_text(table, row->part->module);
    }
    hr_put_text(table, comparison->runs[row->side]);
    put_change(table, row);
    if (row->part) {
        put_pair(table, row, HR_PART_SAMPLES);
        hr_put_number(table, put_pair(table, row, HR_PART_SIZE_BYTES));
    }
}

static const struct change_table {
    int kind; /* enum hr_part_kind, or -1 for the elapsed time. */
    const char *key, *title, *help;
} change_tables[] = {
    {-1, "elapsed", "Elapsed time", "Of each benchmark"},
    {HR_PROGRAM, "benchmarks", "Benchmarks: CPU time",
     "Sampled on all threads, in the program and its libraries"},
    {HR_FUNCTION, "symbols", "Interesting symbols: CPU time",
     "Functions that changed, or that take 5% of the time or more"},
    {HR_LIBRARY, "libraries", "Libraries: CPU time", "Those that take 1% of the time or more"},
};

static bool belongs(const struct hr_difference *row, int kind) {
    if ((row->part ? (int)row->part->kind : -1) != kind)
        return false;
    return kind != HR_FUNCTION || row->coverage >= INTERESTING_COVERAGE ||
           (row->beyond_noise && row->outcome != HR_UNCHANGED);
}

static void add_notes(struct hr_section *table, const struct hr_comparison *comparison,
                      const struct hr_difference *row) {
    if (!hr_same_layout(row->benchmark, row->side))
        hr_add_note(table,
                    "%s has another layout in %s, so only its elapsed time can be a "
                    "regression.",
                    row->benchmark->name, comparison->runs[row->side]);
    for (int i = 0; i < 2; i++) {
        const struct hr_digest *run = row->benchmark->repeats[i ? row->side : 0]->pdata[0];
        if (run->no_samples_because && isnan(row->change.difference))
            hr_explain_null(table, i ? "after_s" : "before_s", run->no_samples_because);
    }
}

static void add_table(const struct hr_comparison *comparison, const struct change_table *kind,
                      struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, kind->key, kind->title, kind->help, NULL);
    hr_add_field(table, &hr_benchmark_field);
    hr_add_fields(table, NULL, kind->kind < 0 ? NULL : name_fields);
    hr_add_field(table, &hr_side_field);
    hr_add_fields(table, NULL, change_fields);
    hr_add_fields(table, NULL, kind->kind < 0 ? NULL : part_fields);
    if (comparison->side_count == 2)
        hr_flag_column(table, "run", HR_DETAIL);
    if (kind->kind == HR_PROGRAM)
        hr_flag_column(table, "name", HR_DETAIL);
    if (kind->kind > HR_PROGRAM && comparison->benchmarks->len == 1)
        hr_flag_column(table, "benchmark", HR_DETAIL);
    for (const struct hr_difference *row = hr_differences_begin(comparison);
         row < hr_differences_end(comparison); row++) {
        if (!belongs(row, kind->kind))
            continue;
        put_row(table, comparison, row);
        if (kind->kind == HR_PROGRAM)
            add_notes(table, comparison, row);
    }
    if (kind->kind > HR_PROGRAM) {
        hr_sort_rows(table, "difference_s", true);
        hr_sort_rows(table, "benchmark", false);
    }
}

void hr_compare_changes(const void *comparison, struct hr_document *document) {
    document->csv_table = "elapsed";
    for (size_t i = 0; i < G_N_ELEMENTS(change_tables); i++)
        add_table(comparison, &change_tables[i], document);
}
