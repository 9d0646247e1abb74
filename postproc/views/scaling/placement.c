/* Where threads ran at each point, in its typical run. */
#include "postproc/views/report/placement_trees.h"
#include "postproc/views/report/views.h"
#include "postproc/views/scaling/views.h"
#include "postproc/views/side_by_side.h"

static void put_problems(struct hr_section *table, const struct hr_section *problems) {
    g_autoptr(GString) titles = g_string_new("");
    for (size_t row = 0; row < hr_row_count(problems); row++)
        g_string_append_printf(titles, "%s%s", row ? "; " : "",
                               hr_cell_at(problems, row, hr_find_column(problems, "title")).text);
    hr_put_text(table, titles->str);
}

void hr_scaling_placement(const void *subject, struct hr_document *document) {
    const struct hr_study *study = subject;
    g_autoptr(GPtrArray) views =
        hr_typical_views(study->sets, study->point_count, hr_view_placement);
    const struct hr_section *model = hr_any_section(views, "placement");
    struct hr_section *table = hr_add_table(document, "placement", "Placement at each point",
                                            "In the repeat with the median time", NULL);
    hr_add_field(table, &hr_layout_field);
    hr_add_field(table, &(struct hr_field){"nodes", "Nodes", HR_KIND_COUNT,
                                           "Hosts that the ranks ran on", HR_OPTIONAL});
    for (size_t column = 0; model && column < model->columns->len; column++) {
        const struct hr_column *from = hr_column_at(model, column);
        hr_add_field(table, &from->field);
        hr_explain_null(table, from->field.key, from->null_because);
    }
    hr_add_field(table, &(struct hr_field){"problems", "Problems", HR_KIND_TEXT,
                                           "`headroom report --view placement` says more", 0});
    for (guint i = 0; i < views->len; i++) {
        const struct hr_section *record = hr_find_section(views->pdata[i], "placement");
        if (!record)
            continue;
        hr_put_text(table, study->layouts[i]);
        hr_put_integer(table,
                       (int64_t)hr_row_count(hr_find_section(views->pdata[i], "node_placement")));
        for (size_t column = 0; column < record->columns->len; column++)
            hr_copy_cell(table, record, 0, column);
        put_problems(table, hr_find_section(views->pdata[i], "placement_problems"));
    }
}

static void view_trees(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_topology_tree(run, document);
    hr_add_thread_tree(run, document);
}

void hr_scaling_topology(const void *subject, struct hr_document *document) {
    const struct hr_study *study = subject;
    g_autoptr(GPtrArray) views = hr_typical_views(study->sets, study->point_count, view_trees);
    hr_stack_tables(document, "topology", views, &hr_layout_field, study->layouts);
    hr_stack_tables(document, "topology_by_thread", views, &hr_layout_field, study->layouts);
}
