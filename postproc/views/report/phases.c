/* An efficiency tree for each phase that the program names. */
#include "postproc/analysis/run/phases.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

void hr_add_phases(const struct hr_run_model *run, enum hr_detail detail,
                   struct hr_document *document) {
    const GPtrArray *list = hr_phases_of(run);
    const struct hr_phase_sum **phases = (void *)list->pdata;
    struct hr_section *table =
        hr_add_table(document, "phases", detail == HR_IN_BRIEF ? "Top phases" : "Phases",
                     "Parts of the run that the program names", list->len);
    HR_ADD_COLUMN(table, "name", phases[row]->name, "Phase", HR_KIND_TEXT,
                  "The program's name for it", 0);
    HR_ADD_COLUMN(table, "share", run->timed ? phases[row]->wall_s / run->elapsed_s : NAN,
                  "Of the run", HR_KIND_SHARE, "Its wall time over the elapsed time", HR_BAR);
    HR_ADD_COLUMN(table, "wall_s", phases[row]->wall_s, "Time", HR_KIND_SECONDS,
                  "On the rank that spent longest in it", 0);
    HR_ADD_COLUMN(table, "entries", hr_known(phases[row]->entries), "Entries", HR_KIND_COUNT,
                  "The most times that one rank entered it", 0);
    HR_ADD_COLUMN(table, "ranks", phases[row]->ranks, "Ranks", HR_KIND_COUNT,
                  "Ranks that entered it", 0);
    for (int id = 0; id < HR_EFFICIENCY_COUNT; id++) {
        struct hr_field field =
            hr_field_within(document, "efficiency", hr_efficiency_field(run, id));
        HR_ADD_FIELD(table, hr_with_flags(field, id == HR_EFF_PARALLEL ? 0 : HR_DETAIL),
                     phases[row]->metrics.efficiency[id]);
    }
    for (int id = 0; id < HR_SPEEDUP_COUNT; id++) {
        struct hr_field field = hr_field_within(document, "speedups", hr_speedup_field(run, id));
        HR_ADD_FIELD(table, hr_with_flags(field, HR_DETAIL), phases[row]->metrics.speedup[id]);
    }
    hr_explain_null(table, NULL, hr_run_unknown_because(run));
    if (detail == HR_IN_BRIEF)
        hr_show_top_rows(table, "share");
}

static void add_tree(const struct hr_run_model *run, const struct hr_phase_sum *phase, size_t index,
                     struct hr_document *document) {
    g_autofree char *key = g_strdup_printf("phase_%zu", index);
    g_autofree char *title = g_strdup_printf("Phase %s", phase->name);
    struct hr_section *tree = hr_add_record(document, key, title, "Its efficiency tree");
    tree->text_only = true;
    for (int id = 0; id < HR_EFFICIENCY_COUNT; id++)
        HR_ADD_FIELD(tree, hr_efficiency_field(run, id), phase->metrics.efficiency[id]);
    hr_explain_null(tree, NULL, hr_run_unknown_because(run));
}

void hr_view_phases(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_phases(run, HR_IN_FULL, document);
    const GPtrArray *phases = hr_phases_of(run);
    for (size_t i = 0; i < phases->len; i++)
        add_tree(run, phases->pdata[i], i, document);
}
