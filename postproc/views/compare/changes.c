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

const char *const hr_outcome_names[] = {[HR_NO_VERDICT] = NULL, [HR_UNCHANGED] = "no change",
                                        [HR_FASTER] = "faster", [HR_SLOWER] = "slower",
                                        [HR_NEW] = "new",       [HR_GONE] = "gone",
                                        [HR_MOVED] = "moved",   [HR_UNDECIDED] = "cannot tell"};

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

void hr_add_change_columns(struct hr_section *table, const struct hr_difference **differences) {
    HR_ADD_COLUMN(table, "before_s", differences[row]->before_s, "Before", HR_KIND_SECONDS,
                  "Mean over the repeats of r0", 0);
    HR_ADD_COLUMN(table, "after_s", differences[row]->after_s, "After", HR_KIND_SECONDS,
                  "Mean over the repeats of this run", 0);
    HR_ADD_COLUMN(table, "difference_s", differences[row]->change.difference, "Difference",
                  HR_KIND_SECONDS, "After less before", HR_SIGNED | HR_DETAIL);
    HR_ADD_COLUMN(table, "relative", differences[row]->change.relative, "Change", HR_KIND_SHARE,
                  "The difference over the time before", HR_SIGNED);
    HR_ADD_COLUMN(table, "sigma", differences[row]->change.sigma / differences[row]->before_s, "σ",
                  HR_KIND_SHARE,
                  "The noise of one run over the time before: from the repeats, and for CPU time "
                  "never below the counting noise of the samples",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "sigmas", sigmas(&differences[row]->change), "Multiple of σ",
                  HR_KIND_NUMBER, "The size of the difference over the noise", HR_DETAIL);
    HR_ADD_COLUMN(table, "variability",
                  hr_adopt_text(table->document, hr_variability_text(differences[row])),
                  "Against noise", HR_KIND_TEXT, "The change as a multiple of the noise", 0);
    HR_ADD_COLUMN(
        table, "verdict", hr_outcome_names[differences[row]->outcome], "Verdict", HR_KIND_TEXT,
        "slower or faster beyond both the noise and the threshold; no change; or cannot tell, "
        "for want of runs. Also new, gone, and moved for time taken over from what is gone",
        0);
    HR_ADD_COLUMN(table, "regression", differences[row]->is_regression, "Regression", HR_KIND_FLAG,
                  "Whether it fails --fail-on-regression", HR_DETAIL);
}

static double before(const struct hr_difference *row, enum hr_part_figure figure) {
    return round(hr_part_mean(row->benchmark->repeats[0], row->part, figure));
}

static double after(const struct hr_difference *row, enum hr_part_figure figure) {
    return round(hr_part_mean(row->benchmark->repeats[row->side], row->part, figure));
}

static void add_part_columns(struct hr_section *table, const struct hr_difference **differences) {
    const enum hr_part_figure samples = HR_PART_SAMPLES, size = HR_PART_SIZE_BYTES;
    HR_ADD_COLUMN(table, "samples_before", before(differences[row], samples), "Samples",
                  HR_KIND_COUNT, "Mean over the repeats of r0", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "samples_after", after(differences[row], samples), "after", HR_KIND_COUNT,
                  "Mean over the repeats of this run", HR_DETAIL);
    HR_ADD_COLUMN(table, "samples_difference",
                  after(differences[row], samples) - before(differences[row], samples), "+/-",
                  HR_KIND_COUNT, "After less before", HR_SIGNED | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "size_before_bytes", before(differences[row], size), "Size", HR_KIND_BYTES,
                  "Of its code in r0", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "size_after_bytes", after(differences[row], size), "after", HR_KIND_BYTES,
                  "Of its code in this run", HR_DETAIL);
    HR_ADD_COLUMN(table, "size_difference_bytes",
                  after(differences[row], size) - before(differences[row], size), "+/-",
                  HR_KIND_BYTES, "After less before", HR_SIGNED | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "size_relative",
                  after(differences[row], size) / before(differences[row], size) - 1, "Size change",
                  HR_KIND_SHARE, "That over the size before", HR_SIGNED | HR_DETAIL);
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
    return kind != HR_FUNCTION || row->coverage >= INTERESTING_COVERAGE || row->outcome == HR_NEW ||
           row->outcome == HR_GONE || (row->beyond_noise && row->outcome != HR_UNCHANGED);
}

static int64_t more_runs(const struct hr_difference *row, double threshold) {
    size_t runs = row->outcome == HR_UNDECIDED ? hr_runs_needed(row, threshold) : 0;
    return runs ? (int64_t)(runs - MIN(row->change.runs[0], row->change.runs[1])) : HR_NULL_INTEGER;
}

static void add_noise_columns(struct hr_section *table, const struct hr_difference **differences,
                              double threshold) {
    HR_ADD_COLUMN(table, "noise",
                  hr_noise_limit(&differences[row]->change, differences[row]->level) /
                      differences[row]->before_s,
                  "Noise", HR_KIND_SHARE, "The smallest change that these runs tell from noise",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "more_runs", more_runs(differences[row], threshold), "More runs",
                  HR_KIND_COUNT, "On each side, that would tell where these cannot", HR_OPTIONAL);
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
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (struct hr_difference *difference = hr_differences_begin(comparison);
         difference < hr_differences_end(comparison); difference++)
        if (belongs(difference, kind->kind))
            g_ptr_array_add(list, difference);
    const struct hr_difference **differences = (void *)list->pdata;
    struct hr_section *table =
        hr_add_table(document, kind->key, kind->title, kind->help, list->len);
    HR_ADD_FIELD(table, hr_benchmark_field, differences[row]->benchmark->name);
    if (kind->kind >= 0) {
        HR_ADD_COLUMN(table, "name", differences[row]->part->name, "Name", HR_KIND_TEXT,
                      "Without the suffixes that compilers add",
                      kind->kind == HR_PROGRAM ? HR_DETAIL : 0);
        HR_ADD_COLUMN(table, "module", differences[row]->part->module, "Module", HR_KIND_TEXT,
                      "The executable or library that holds it", HR_DETAIL);
    }
    HR_ADD_FIELD(table, hr_side_field, comparison->runs[differences[row]->side]);
    hr_add_change_columns(table, differences);
    if (kind->kind >= 0)
        add_part_columns(table, differences);
    add_noise_columns(table, differences, comparison->threshold);
    if (comparison->side_count == 2)
        hr_flag_column(table, "run", HR_DETAIL);
    if (kind->kind > HR_PROGRAM && comparison->benchmarks->len == 1)
        hr_flag_column(table, "benchmark", HR_DETAIL);
    for (guint i = 0; kind->kind == HR_PROGRAM && i < list->len; i++)
        add_notes(table, comparison, differences[i]);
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
