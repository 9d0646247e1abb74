/* One benchmark's figures side by side: global metrics, categories, loops, flags and machines. */
#include "postproc/analysis/code/functions.h"
#include "postproc/util/words.h"
#include "postproc/views/compare/views.h"
#include "postproc/views/metric_fields.h"
#include "postproc/views/report/views.h"
#include "postproc/views/side_by_side.h"

#include <math.h>

enum { SOURCE_ROWS = 10, LEVEL_ROWS = 3 };

static const char *const *runs_of(const struct hr_comparison *comparison) {
    return (const char *const *)comparison->runs;
}

/* NULL for a suite, whose benchmarks have no figures in common. */
static GPtrArray **only_repeats(const struct hr_comparison *comparison) {
    const struct hr_benchmark *first = comparison->benchmarks->pdata[0];
    return comparison->benchmarks->len == 1 ? first->repeats : NULL;
}

/* A table of metrics has one row for each, so a column has no one unit. It shows each run's value
 * as text, and `values` has them as numbers. */
static struct hr_section *add_metric_table(const struct hr_comparison *comparison, const char *key,
                                           const char *title, const char *help,
                                           struct hr_document *document) {
    static const struct hr_field fields[] = {
        {"metric", "Metric", HR_KIND_TEXT, "As in `headroom report`. ~ marks an estimate", 0},
        {"key", "Key", HR_KIND_TEXT, "Its name for scripts", HR_DETAIL},
        {"depth", "Depth", HR_KIND_DEPTH, "Level in its tree", 0},
        {"help", "Meaning", HR_KIND_TEXT, "What the metric measures", HR_DETAIL},
        {0}};
    struct hr_section *table = hr_add_table(document, key, title, help, fields);
    hr_add_run_fields(table, &(struct hr_field){"shown", "", HR_KIND_TEXT, "With its unit", 0},
                      runs_of(comparison));
    hr_add_field(table, &(struct hr_field){"values", "Values", HR_KIND_NUMBER,
                                           "As numbers, from r0 on", HR_LIST | HR_DETAIL});
    return table;
}

static void start_metric(struct hr_section *table, const struct hr_field *metric) {
    hr_put_format(table, "%s%s", metric->label, metric->flags & HR_ESTIMATE ? " ~" : "");
    hr_put_text(table, metric->key);
    hr_put_integer(table, hr_field_level(metric));
    hr_put_text(table, metric->help);
}

/* Frees the values. */
static void put_values(struct hr_section *table, double *values, size_t count) {
    hr_put_items(table);
    for (size_t side = 0; side < count; side++)
        hr_put_item(table, NULL, values[side]);
    g_free(values);
}

static void put_means(struct hr_section *table, const struct hr_comparison *comparison,
                      const struct hr_field *metric, enum hr_run_figure figure) {
    double *values = g_new(double, comparison->side_count);
    start_metric(table, metric);
    for (size_t side = 0; side < comparison->side_count; side++) {
        const GPtrArray *repeats = only_repeats(comparison)[side];
        values[side] = metric->kind == HR_KIND_EFFICIENCY ? hr_run_geometric_mean(repeats, figure)
                                                          : hr_run_mean(repeats, figure);
        hr_put_text(table, isnan(values[side]) ? NULL : hr_show(metric->kind, values[side]).text);
    }
    put_values(table, values, comparison->side_count);
}

static char *cell_as_text(const struct hr_section *record, size_t column) {
    const struct hr_field *field = record ? &hr_column_at(record, column)->field : NULL;
    if (!record || hr_cell_is_null(field, hr_cell_at(record, 0, column)))
        return NULL;
    union hr_cell cell = hr_cell_at(record, 0, column);
    return g_strdup(field->kind == HR_KIND_TEXT
                        ? cell.text
                        : hr_show(field->kind, hr_cell_number(field, cell)).text);
}

/* Adds a row for one field of a record that every view has. */
static void put_field(struct hr_section *table, const GPtrArray *views, const char *record_key,
                      size_t column, bool says_same) {
    const struct hr_field *metric = &hr_column_at(hr_any_section(views, record_key), column)->field;
    double *values = g_new(double, views->len);
    g_autofree char *first = cell_as_text(hr_find_section(views->pdata[0], record_key), column);
    start_metric(table, metric);
    for (guint side = 0; side < views->len; side++) {
        g_autofree char *text =
            cell_as_text(hr_find_section(views->pdata[side], record_key), column);
        values[side] = hr_number_in(views->pdata[side], record_key, metric->key);
        bool same = says_same && side > 0 && text && g_strcmp0(text, first) == 0;
        hr_put_text(table, same ? "same as r0" : text);
    }
    put_values(table, values, views->len);
}

static void put_record(struct hr_section *table, const GPtrArray *views, const char *key,
                       bool says_same) {
    const struct hr_section *model = hr_any_section(views, key);
    for (size_t column = 0; model && column < model->columns->len; column++)
        if (!hr_field_is_nested(&hr_column_at(model, column)->field))
            put_field(table, views, key, column, says_same);
}

/* Passes on why some run's values are unknown. */
static void explain_record(struct hr_section *table, const GPtrArray *views, const char *key) {
    for (guint side = 0; side < views->len; side++) {
        const struct hr_section *record = hr_find_section(views->pdata[side], key);
        for (size_t column = 0; record && column < record->columns->len; column++) {
            const struct hr_column *about = hr_column_at(record, column);
            g_autofree char *shown = g_strdup_printf("shown.r%u", side);
            if (about->null_because &&
                hr_cell_is_null(&about->field, hr_cell_at(record, 0, column))) {
                hr_explain_null(table, shown, about->null_because);
                break;
            }
        }
    }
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
    struct hr_section *table =
        add_metric_table(comparison, "metrics", "Global metrics", "Means over repeats", document);
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        put_means(table, comparison, &times[i].field, times[i].figure);
    for (int id = 0; id < HR_EFFICIENCY_COUNT; id++)
        put_means(table, comparison, &hr_efficiency_fields[id], HR_RUN_EFFICIENCIES + id);
    explain_means(table, comparison);

    table = add_metric_table(comparison, "speedups", "Possible speedups",
                             "How much faster each run would be if one thing changed", document);
    for (int id = 0; id < HR_SPEEDUP_COUNT; id++)
        put_means(table, comparison, &hr_speedup_fields[id], HR_RUN_SPEEDUPS + id);
    explain_means(table, comparison);
}

static void add_categories(const struct hr_comparison *comparison, struct hr_document *document) {
    static const struct hr_field fields[] = {
        {"name", "Category", HR_KIND_TEXT, "The kind of code", 0},
        {"key", "Key", HR_KIND_TEXT, "Its name for scripts", HR_DETAIL},
        {0},
        {"cpu_s", "CPU time", HR_KIND_SECONDS, "Sampled, on all threads", 0},
        {"coverage", "Coverage", HR_KIND_SHARE, "Its share of all sampled CPU time", 0}};
    GPtrArray **repeats = only_repeats(comparison);
    struct hr_section *table = hr_add_table(document, "categories", "Categories",
                                            "Those that have samples in some run", fields);
    hr_add_run_fields(table, &fields[3], runs_of(comparison));
    hr_add_run_fields(table, &fields[4], runs_of(comparison));
    for (int category = 0; category < HR_CATEGORY_COUNT; category++) {
        enum hr_run_figure figure = HR_RUN_CATEGORY_S + category;
        bool has_time = false;
        for (size_t side = 0; side < comparison->side_count; side++)
            has_time |= hr_run_mean(repeats[side], figure) > 0;
        if (!has_time)
            continue;
        hr_put_text(table, hr_category_titles[category]);
        hr_put_text(table, hr_category_keys[category]);
        for (size_t side = 0; side < comparison->side_count; side++)
            hr_put_number(table, hr_run_mean(repeats[side], figure));
        for (size_t side = 0; side < comparison->side_count; side++)
            hr_put_number(table, hr_run_mean(repeats[side], figure) /
                                     hr_run_mean(repeats[side], HR_RUN_CPU_S));
    }
}

void hr_compare_metrics(const void *comparison, struct hr_document *document) {
    if (!only_repeats(comparison))
        return;
    add_global_metrics(comparison, document);
    add_categories(comparison, document);
}

/* Adds the report's record of this key as a table of metrics, and returns the report's views. */
static GPtrArray *add_record_of(const struct hr_comparison *comparison,
                                void (*view)(const struct hr_run_model *, struct hr_document *),
                                const char *key, bool says_same, struct hr_document *document) {
    GPtrArray **repeats = only_repeats(comparison);
    GPtrArray *views = hr_typical_views(repeats, repeats ? comparison->side_count : 0, view);
    const struct hr_section *model = hr_any_section(views, key);
    if (!model)
        return views;
    struct hr_section *table =
        add_metric_table(comparison, key, model->title, model->help, document);
    put_record(table, views, key, says_same);
    explain_record(table, views, key);
    return views;
}

static void add_cumulated_speedups(const struct hr_comparison *comparison, const GPtrArray *views,
                                   struct hr_document *document) {
    static const struct hr_field fields[] = {
        {"what_if", "What if", HR_KIND_TEXT, "The change to the loops", 0},
        {"run", "Run", HR_KIND_TEXT, "r0 is the first profile or folder that was named", 0},
        {"curve", "Speedups", HR_KIND_SPEEDUP,
         "From changing the best loop, the best two, and so on", HR_LIST | HR_ESTIMATE},
        {0}};
    const struct hr_section *model = hr_any_section(views, "loop_metrics");
    struct hr_section *table = hr_add_table(document, "loop_curves", "Cumulated speedups",
                                            "Bounds for data in L1 cache", fields);
    table->data_only = true;
    for (size_t column = 0; column < model->columns->len; column++) {
        const struct hr_field *field = &hr_column_at(model, column)->field;
        g_autofree char *what_if = g_strndup(field->key, strcspn(field->key, "."));
        for (guint side = 0; hr_field_is_nested(field) && side < views->len; side++) {
            const struct hr_section *record = hr_find_section(views->pdata[side], model->key);
            if (!record || !hr_cell_at(record, 0, column).items.count)
                continue;
            hr_put_text(table, what_if);
            hr_put_text(table, comparison->runs[side]);
            hr_copy_cell(table, record, 0, column);
        }
    }
}

static void add_cumulated_coverage(const struct hr_comparison *comparison, const GPtrArray *views,
                                   struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "loop_coverage", "Cumulated coverage",
                                            "Of all loops, from the hottest on", NULL);
    hr_add_field(table, &hr_side_field);
    hr_add_field(table,
                 &(struct hr_field){"curve", "Coverage", HR_KIND_SHARE,
                                    "Of the hottest loop, the hottest two, and so on", HR_LIST});
    table->data_only = true;
    for (guint side = 0; side < views->len; side++) {
        const struct hr_section *loops = hr_find_section(views->pdata[side], "loops");
        if (!loops)
            continue;
        hr_put_text(table, comparison->runs[side]);
        hr_put_items(table);
        int column = hr_find_column(loops, "cumulated_coverage");
        for (size_t row = 0; row < hr_row_count(loops); row++)
            hr_put_item(table, NULL, hr_cell_at(loops, row, column).number);
    }
}

void hr_compare_loops(const void *comparison, struct hr_document *document) {
    g_autoptr(GPtrArray) views =
        add_record_of(comparison, hr_view_loops, "loop_metrics", false, document);
    if (!hr_any_section(views, "loop_metrics"))
        return;
    add_cumulated_speedups(comparison, views, document);
    add_cumulated_coverage(comparison, views, document);
    hr_join_tables(document, "loop_profiles", views, 2, runs_of(comparison))->text_rows =
        LEVEL_ROWS;
}

void hr_compare_build(const void *comparison, struct hr_document *document) {
    g_autoptr(GPtrArray) views = add_record_of(comparison, hr_view_build, "build", false, document);
    struct hr_section *sources =
        hr_stack_tables(document, "sources", views, &hr_side_field, runs_of(comparison));
    if (!sources)
        return;
    sources->text_rows = SOURCE_ROWS;
    hr_sort_rows(sources, "coverage", true);
}

void hr_compare_experiment(const void *comparison, struct hr_document *document) {
    g_ptr_array_unref(add_record_of(comparison, hr_view_experiment, "experiment", true, document));
}
