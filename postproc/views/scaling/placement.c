/* Where threads ran at each point, in its typical run. */
#include "postproc/views/report/placement.h"
#include "postproc/views/scaling/views.h"
#include "postproc/views/side_by_side.h"

static const char *problem_titles(const struct hr_placement *placement,
                                  struct hr_document *document) {
    GString *titles = g_string_new("");
    for (size_t i = 0; i < placement->problem_count; i++)
        g_string_append_printf(titles, "%s%s", i ? "; " : "", placement->problems[i].title);
    return hr_adopt_text(document, g_string_free(titles, FALSE));
}

/* What outlasts the run. */
static struct hr_placement totals_of(const struct hr_placement *placement) {
    return (struct hr_placement){.node_count = placement->node_count,
                                 .stability = placement->stability,
                                 .migrations = placement->migrations,
                                 .cores_used = placement->cores_used,
                                 .cores_free = placement->cores_free,
                                 .missing = g_intern_string(placement->missing)};
}

void hr_scaling_placement(const void *subject, struct hr_document *document) {
    const struct hr_study *study = subject;
    g_autofree struct hr_placement *placements = g_new0(struct hr_placement, study->point_count);
    g_autofree const char **layouts = g_new0(const char *, study->point_count);
    g_autofree const char **problems = g_new0(const char *, study->point_count);
    size_t count = 0;
    for (size_t i = 0; i < study->point_count; i++) {
        g_autoptr(hr_run_model) run = hr_load_typical_run(study->sets[i]);
        if (!run)
            continue;
        layouts[count] = study->layouts[i];
        problems[count] = problem_titles(hr_placement_of(run), document);
        placements[count++] = totals_of(hr_placement_of(run));
    }
    struct hr_section *table = hr_add_table(document, "placement", "Placement at each point",
                                            "In the repeat with the median time", count);
    HR_ADD_FIELD(table, hr_layout_field, layouts[row]);
    HR_ADD_COLUMN(table, "nodes", placements[row].node_count, "Nodes", HR_KIND_COUNT,
                  "Hosts that the ranks ran on", HR_OPTIONAL);
    hr_add_placement_columns(table, placements);
    HR_ADD_COLUMN(table, "problems", problems[row], "Problems", HR_KIND_TEXT,
                  "`headroom report --view placement` says more", 0);
}

void hr_scaling_topology(const void *subject, struct hr_document *document) {
    const struct hr_study *study = subject;
    const struct hr_view_options options = {0};
    g_autoptr(hr_document) apart = hr_document_new(NULL, NULL);
    g_autofree struct hr_section **by_core = g_new0(struct hr_section *, study->point_count);
    g_autofree struct hr_section **by_thread = g_new0(struct hr_section *, study->point_count);
    for (size_t i = 0; i < study->point_count; i++) {
        g_autoptr(hr_run_model) run = hr_load_typical_run(study->sets[i]);
        by_core[i] = run ? hr_add_topology_tree(run, &options, apart) : NULL;
        by_thread[i] = run ? hr_add_thread_tree(run, &options, apart) : NULL;
    }
    hr_stack_tables(document, by_core, study->layouts, hr_layout_field);
    hr_stack_tables(document, by_thread, study->layouts, hr_layout_field);
}
