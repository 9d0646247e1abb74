/* One benchmark's figures side by side: global metrics, categories, loops, flags and machines. */
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/loops/loops.h"
#include "postproc/views/compare/views.h"
#include "postproc/views/metric_fields.h"
#include "postproc/views/report/views.h"
#include "postproc/views/side_by_side.h"
#include "postproc/views/useful_parts.h"

#include <math.h>

enum { SOURCE_ROWS = 10, LEVEL_ROWS = 3 };

/* NULL for a suite, whose benchmarks have no figures in common. */
static GPtrArray **only_repeats(const struct hr_comparison *comparison) {
    const struct hr_benchmark *first = comparison->benchmarks->pdata[0];
    return comparison->benchmarks->len == 1 ? first->repeats : NULL;
}

/* A row of a table of metrics, with a value and its text for each side. */
struct metric {
    struct hr_field field;
    struct hr_items values;
    const char **shown;
};

static void clear_metric(void *metric) { g_free(((struct metric *)metric)->shown); }

static GArray *new_metrics(void) {
    GArray *metrics = g_array_new(FALSE, FALSE, sizeof(struct metric));
    g_array_set_clear_func(metrics, clear_metric);
    return metrics;
}

static const char *shown_number(struct hr_document *document, enum hr_kind kind, double value) {
    return isnan(value) ? NULL : hr_printed(document, "%s", hr_show(kind, value).text);
}

/* A table of metrics has one row for each, so a column has no one unit. It shows each run's value
 * as text, and `values` has them as numbers. */
static struct hr_section *add_metric_table(const struct hr_comparison *comparison, const char *key,
                                           const char *title, const char *help, const GArray *list,
                                           struct hr_document *document) {
    const struct metric *metrics = (void *)list->data;
    struct hr_section *table = hr_add_table(document, key, title, help, list->len);
    HR_ADD_COLUMN(table, "metric",
                  hr_printed(document, "%s%s", metrics[row].field.label,
                             metrics[row].field.flags & HR_ESTIMATE ? " ~" : ""),
                  "Metric", HR_KIND_TEXT, "As in `headroom report`. ~ marks an estimate", 0);
    HR_ADD_COLUMN(table, "key", metrics[row].field.key, "Key", HR_KIND_TEXT, "Its name for scripts",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "depth", hr_field_level(&metrics[row].field), "Depth", HR_KIND_DEPTH,
                  "Level in its tree", 0);
    HR_ADD_COLUMN(table, "help", metrics[row].field.help, "Meaning", HR_KIND_TEXT,
                  "What the metric measures", HR_DETAIL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "shown", metrics[row].shown[run], "", HR_KIND_TEXT,
                       "With its unit", 0);
    HR_ADD_COLUMN(table, "values", metrics[row].values, "Values", HR_KIND_NUMBER,
                  "As numbers, from r0 on", HR_LIST | HR_DETAIL);
    return table;
}

static void list_means(GArray *metrics, const struct hr_comparison *comparison,
                       struct hr_field field, enum hr_run_figure figure,
                       struct hr_document *document) {
    struct metric metric = {field, .shown = g_new(const char *, comparison->side_count)};
    for (size_t side = 0; side < comparison->side_count; side++) {
        const GPtrArray *repeats = only_repeats(comparison)[side];
        double mean = field.kind == HR_KIND_EFFICIENCY ? hr_run_geometric_mean(repeats, figure)
                                                       : hr_run_mean(repeats, figure);
        hr_add_item(document, &metric.values, NULL, mean);
        metric.shown[side] = shown_number(document, field.kind, mean);
    }
    g_array_append_val(metrics, metric);
}

static void explain_means(struct hr_section *table, const struct hr_comparison *comparison) {
    for (size_t side = 0; side < comparison->side_count; side++) {
        const struct hr_digest *run = hr_typical_run(only_repeats(comparison)[side]);
        g_autofree char *shown = g_strdup_printf("shown.r%zu", side);
        hr_explain_null(table, shown,
                        !run                      ? "no run succeeded."
                        : run->no_samples_because ? run->no_samples_because
                                                  : run->unknown_because);
    }
}

static bool applies(const struct hr_comparison *comparison, enum hr_efficiency_id id) {
    for (size_t side = 0; side < comparison->side_count; side++)
        if (hr_efficiency_applies(only_repeats(comparison)[side], id))
            return true;
    return false;
}

static void add_global_metrics(const struct hr_comparison *comparison,
                               struct hr_document *document) {
    static const struct {
        enum hr_run_figure figure;
        struct hr_field field;
    } times[] = {
        {HR_RUN_TOTAL_S,
         {"total_s", "Total time", HR_KIND_SECONDS, "With start-up and shut-down", 0}},
        {HR_RUN_ELAPSED_S,
         {"elapsed_s", "Elapsed time", HR_KIND_SECONDS, "The longest window of a rank", 0}},
        {HR_RUN_PROFILED_S,
         {"profiled_s", "Profiled time", HR_KIND_SECONDS, "Sampled CPU time of the busiest thread",
          0}},
        {HR_RUN_USER_CODE,
         {"user_code", "Time in user code", HR_KIND_SHARE,
          "Outside system, runtime and maths libraries", 0}},
    };
    g_autoptr(GArray) metrics = new_metrics();
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        list_means(metrics, comparison, times[i].field, times[i].figure, document);
    bool uses_mpi = false;
    for (size_t side = 0; side < comparison->side_count; side++)
        uses_mpi |= hr_any_uses_mpi(only_repeats(comparison)[side]);
    for (int id = 0; id < HR_EFFICIENCY_COUNT; id++)
        list_means(metrics, comparison, hr_describe_efficiency(id, uses_mpi),
                   HR_RUN_EFFICIENCIES + id, document);
    struct hr_section *table = add_metric_table(comparison, "metrics", "Global metrics",
                                                "Means over repeats", metrics, document);
    HR_ADD_FIELD(
        table, hr_applies_field,
        (bool)(row < G_N_ELEMENTS(times) || applies(comparison, row - G_N_ELEMENTS(times))));
    explain_means(table, comparison);
}

static void add_speedups(const struct hr_comparison *comparison, struct hr_document *document) {
    g_autoptr(GArray) metrics = new_metrics();
    for (int id = 0; id < HR_SPEEDUP_COUNT; id++)
        list_means(metrics, comparison, hr_speedup_fields[id], HR_RUN_SPEEDUPS + id, document);
    struct hr_section *table = add_metric_table(
        comparison, "speedups", "Parallel bounds",
        "How much faster each run would be if one thing changed", metrics, document);
    explain_means(table, comparison);
}

static void add_memory(const struct hr_comparison *comparison, struct hr_document *document) {
    static const struct hr_field fields[] = {
        {"peak_bytes", "Peak of a rank", HR_KIND_BYTES, "The largest resident set", 0},
        {"growth_bytes_per_s", "Growth each second", HR_KIND_BYTES,
         "Steady growth of the worst rank", HR_ESTIMATE},
    };
    g_autoptr(GArray) metrics = new_metrics();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        list_means(metrics, comparison, fields[i], HR_RUN_PEAK_BYTES + i, document);
    for (int cost = 0; cost < HR_MEMORY_COST_COUNT; cost++)
        list_means(metrics, comparison, hr_memory_cost_fields[cost], HR_RUN_MEMORY_COSTS_S + cost,
                   document);
    struct hr_section *table =
        add_metric_table(comparison, "memory", "Memory", "Means over repeats", metrics, document);
    for (size_t side = 0; side < comparison->side_count; side++)
        hr_explain_null(table, hr_printed(document, "shown.r%zu", side),
                        "`headroom report --view memory` on that run gives the reason.");
}

static void add_useful_time(const struct hr_comparison *comparison, struct hr_document *document) {
    g_autoptr(GArray) metrics = new_metrics();
    for (int part = 0; part < HR_PART_COUNT; part++)
        list_means(metrics, comparison, hr_part_fields[part], HR_RUN_PARTS_S + part, document);
    list_means(metrics, comparison, hr_file_io_field, HR_RUN_FILES_S, document);
    list_means(metrics, comparison, hr_futex_field, HR_RUN_FUTEX_S, document);
    list_means(metrics, comparison, hr_polling_field, HR_RUN_POLLING_S, document);
    struct hr_section *table = add_metric_table(
        comparison, "useful_time", "Useful time",
        "Its five parts, file I/O among them, and two waits apart from it, summed over threads",
        metrics, document);
    for (size_t side = 0; side < comparison->side_count; side++)
        hr_explain_null(table, hr_printed(document, "shown.r%zu", side),
                        "`headroom report --view system` on that run gives the reason.");
}

static double category_s(const GPtrArray *repeats, int category) {
    return hr_run_mean(repeats, HR_RUN_CATEGORY_S + category);
}

static void add_categories(const struct hr_comparison *comparison, struct hr_document *document) {
    GPtrArray **repeats = only_repeats(comparison);
    int categories[HR_CATEGORY_COUNT] = {0};
    size_t count = 0;
    for (int category = 0; category < HR_CATEGORY_COUNT; category++) {
        bool has_time = false;
        for (size_t side = 0; side < comparison->side_count; side++)
            has_time |= category_s(repeats[side], category) > 0;
        if (has_time)
            categories[count++] = category;
    }
    struct hr_section *table = hr_add_table(document, "categories", "Categories",
                                            "Those that have samples in some run", count);
    HR_ADD_COLUMN(table, "name", hr_category_titles[categories[row]], "Category", HR_KIND_TEXT,
                  "The kind of code", 0);
    HR_ADD_COLUMN(table, "key", hr_category_keys[categories[row]], "Key", HR_KIND_TEXT,
                  "Its name for scripts", HR_DETAIL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "cpu_s", category_s(repeats[run], categories[row]),
                       "CPU time", HR_KIND_SECONDS, "Sampled, on all threads", 0);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "coverage",
                       category_s(repeats[run], categories[row]) /
                           hr_run_mean(repeats[run], HR_RUN_CPU_S),
                       "Coverage", HR_KIND_SHARE, "Its share of all sampled CPU time", 0);
}

static void add_unseen(const struct hr_comparison *comparison, struct hr_document *document) {
    static const struct hr_field fields[] = {
        {"free_elapsed_s", "Elapsed on free cores", HR_KIND_SECONDS,
         "Without every wait that the load can explain", HR_ESTIMATE},
        {"free_parallel", "Efficiency on free cores", HR_KIND_EFFICIENCY,
         "The parallel efficiency, likewise", HR_ESTIMATE},
        {"children_cpu_s", "Child processes", HR_KIND_SECONDS, "Their CPU time", 0},
        {"gpu_wait_s", "Waiting for a GPU", HR_KIND_SECONDS,
         "Spinning and blocked, on the thread that waits longest", HR_ESTIMATE},
    };
    g_autoptr(GArray) metrics = new_metrics();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        list_means(metrics, comparison, fields[i], HR_RUN_FREE_ELAPSED_S + i, document);
    struct hr_section *table = add_metric_table(comparison, "unseen", "Load, children and GPU",
                                                "Means over repeats", metrics, document);
    for (size_t side = 0; side < comparison->side_count; side++)
        hr_explain_null(table, hr_printed(document, "shown.r%zu", side),
                        "`headroom report --view all` on that run gives the reason.");
}

void hr_compare_metrics(const void *comparison, struct hr_document *document) {
    if (!only_repeats(comparison))
        return;
    add_global_metrics(comparison, document);
    add_speedups(comparison, document);
    add_useful_time(comparison, document);
    add_unseen(comparison, document);
    add_categories(comparison, document);
    add_memory(comparison, document);
}

/* NULL for a suite, and for a side on which no run succeeded. */
static struct hr_run_model *load_side(const struct hr_comparison *comparison, size_t side) {
    return only_repeats(comparison) ? hr_load_typical_run(only_repeats(comparison)[side]) : NULL;
}

static void list_field(GArray *metrics, struct hr_section *const *records, size_t sides,
                       const struct hr_field *field, size_t column, struct hr_document *document) {
    struct metric metric = {*field, .shown = g_new0(const char *, sides)};
    for (size_t side = 0; side < sides; side++) {
        union hr_cell cell = hr_cell_or_null(records[side], field, 0, column);
        double number = hr_cell_number(field, cell);
        hr_add_item(document, &metric.values, NULL, number);
        metric.shown[side] =
            field->kind == HR_KIND_TEXT ? cell.text : shown_number(document, field->kind, number);
    }
    g_array_append_val(metrics, metric);
}

static void mark_what_is_the_same(GArray *metrics, size_t sides) {
    for (guint i = 0; i < metrics->len; i++) {
        const char **shown = g_array_index(metrics, struct metric, i).shown;
        for (size_t side = 1; side < sides; side++)
            if (shown[side] && g_strcmp0(shown[side], shown[0]) == 0)
                shown[side] = "same as r0";
    }
}

static const char *first_reason(const struct hr_section *record) {
    for (size_t i = 0; record && i < record->columns->len; i++) {
        const struct hr_column *column = hr_column_at(record, i);
        if (column->null_because && hr_cell_is_null(&column->field, hr_cell_in(column, 0)))
            return column->null_because;
    }
    return NULL;
}

/* Turns the same record of each side into a table of metrics. False if no side has it. */
static bool add_records(const struct hr_comparison *comparison, struct hr_section *const *records,
                        bool says_same, struct hr_document *document) {
    const struct hr_section *model = hr_any_table(records, hr_side_names(comparison));
    if (!model)
        return false;
    g_autoptr(GArray) metrics = new_metrics();
    for (size_t column = 0; column < model->columns->len; column++) {
        const struct hr_field *field = &hr_column_at(model, column)->field;
        if (!hr_field_is_nested(field))
            list_field(metrics, records, comparison->side_count, field, column, document);
    }
    if (says_same)
        mark_what_is_the_same(metrics, comparison->side_count);
    struct hr_section *table =
        add_metric_table(comparison, model->key, model->title, model->help, metrics, document);
    for (size_t side = 0; side < comparison->side_count; side++)
        hr_explain_null(table, hr_printed(document, "shown.%s", comparison->runs[side]),
                        first_reason(records[side]));
    return true;
}

/* What is kept of one side's loops. */
struct curves {
    const char *run;
    struct hr_items speedups[HR_WHAT_IF_COUNT], coverage;
};

static struct curves curves_of(const struct hr_loops *loops, const char *run,
                               struct hr_document *document) {
    struct curves curves = {.run = run};
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
        curves.speedups[what_if] = hr_list_of(document, loops->what_ifs[what_if].curve,
                                              loops->what_ifs[what_if].curve_length);
    for (size_t i = 0; i < loops->count; i++)
        hr_add_item(document, &curves.coverage, NULL, loops->loops[i].cumulated_coverage);
    return curves;
}

static void add_cumulated_speedups(const struct curves *sides, size_t side_count,
                                   struct hr_document *document) {
    g_autofree struct curve {
        enum hr_what_if what_if;
        const struct curves *side;
    } *curves = g_new(struct curve, HR_WHAT_IF_COUNT * side_count);
    size_t count = 0;
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
        for (size_t side = 0; side < side_count; side++)
            if (sides[side].speedups[what_if].count > 0)
                curves[count++] = (struct curve){what_if, &sides[side]};
    struct hr_section *table = hr_add_table(document, "loop_curves", "Cumulated speedups",
                                            "Bounds for data in L1 cache", count);
    table->data_only = true;
    HR_ADD_COLUMN(table, "what_if", hr_what_if_keys[curves[row].what_if], "What if", HR_KIND_TEXT,
                  "The change to the loops", 0);
    HR_ADD_FIELD(table, hr_side_field, curves[row].side->run);
    HR_ADD_COLUMN(table, "curve", curves[row].side->speedups[curves[row].what_if], "Speedups",
                  HR_KIND_SPEEDUP, "From changing the best loop, the best two, and so on",
                  HR_LIST | HR_ESTIMATE);
}

static void add_cumulated_coverage(const struct curves *sides, size_t side_count,
                                   struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "loop_coverage", "Cumulated coverage",
                                            "Of all loops, from the hottest on", side_count);
    table->data_only = true;
    HR_ADD_FIELD(table, hr_side_field, sides[row].run);
    HR_ADD_COLUMN(table, "curve", sides[row].coverage, "Coverage", HR_KIND_SHARE,
                  "Of the hottest loop, the hottest two, and so on", HR_LIST);
}

void hr_compare_loops(const void *subject, struct hr_document *document) {
    const struct hr_comparison *comparison = subject;
    g_autoptr(hr_document) apart = hr_document_new(NULL, NULL);
    g_autofree struct hr_section **metrics = g_new0(struct hr_section *, comparison->side_count);
    g_autofree struct hr_section **profiles = g_new0(struct hr_section *, comparison->side_count);
    g_autofree struct curves *curves = g_new0(struct curves, comparison->side_count);
    size_t loaded = 0;
    for (size_t side = 0; side < comparison->side_count; side++) {
        g_autoptr(hr_run_model) run = load_side(comparison, side);
        if (!run)
            continue;
        metrics[side] = hr_add_loop_metrics(run, apart);
        profiles[side] = hr_add_loop_profiles(run, apart);
        curves[loaded++] = curves_of(hr_run_loops(run), comparison->runs[side], document);
    }
    if (!add_records(comparison, metrics, false, document))
        return;
    add_cumulated_speedups(curves, loaded, document);
    add_cumulated_coverage(curves, loaded, document);
    hr_join_tables(document, profiles, hr_side_names(comparison), 2)->text_rows = LEVEL_ROWS;
}

void hr_compare_build(const void *subject, struct hr_document *document) {
    const struct hr_comparison *comparison = subject;
    g_autoptr(hr_document) apart = hr_document_new(NULL, NULL);
    g_autofree struct hr_section **builds = g_new0(struct hr_section *, comparison->side_count);
    g_autofree struct hr_section **sources = g_new0(struct hr_section *, comparison->side_count);
    for (size_t side = 0; side < comparison->side_count; side++) {
        g_autoptr(hr_run_model) run = load_side(comparison, side);
        builds[side] = run ? hr_add_build(run, apart) : NULL;
        sources[side] = run ? hr_add_sources(run, apart) : NULL;
    }
    if (!add_records(comparison, builds, false, document))
        return;
    struct hr_section *table =
        hr_stack_tables(document, sources, hr_side_names(comparison), hr_side_field);
    table->text_rows = SOURCE_ROWS;
    hr_sort_rows(table, "coverage", true);
}

void hr_compare_experiment(const void *subject, struct hr_document *document) {
    const struct hr_comparison *comparison = subject;
    g_autoptr(hr_document) apart = hr_document_new(NULL, NULL);
    g_autofree struct hr_section **records = g_new0(struct hr_section *, comparison->side_count);
    for (size_t side = 0; side < comparison->side_count; side++) {
        g_autoptr(hr_run_model) run = load_side(comparison, side);
        records[side] = run ? hr_add_experiment(run, apart) : NULL;
    }
    add_records(comparison, records, true, document);
}
