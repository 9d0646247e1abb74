/* Which functions, regions and MPI calls stop scaling. */
#include "postproc/analysis/sets/losses.h"
#include "postproc/views/scaling/views.h"
#include "postproc/views/side_by_side.h"

enum { TEXT_ROWS = 5 };

static const struct loss_table {
    enum hr_part_kind kind;
    const char *key, *title, *noun, *time;
} loss_tables[] = {
    {HR_FUNCTION, "functions", "Functions that stop scaling", "Function",
     "CPU time on the thread that spends most in it"},
    {HR_REGION, "regions", "Regions that stop scaling", "Region",
     "Wall time on the rank that spends most in it"},
    {HR_MPI_CALL, "mpi", "MPI calls that stop scaling", "Call", "Time inside it on the mean rank"},
};

void hr_add_loss_columns(struct hr_section *table, const struct hr_study *study,
                         const struct hr_program_part **parts, const char *time_help) {
    const struct hr_point *last = hr_last_point(study);
    g_autofree char *first_label = g_strconcat("Time at ", study->layouts[0], NULL);
    g_autofree char *last_label = g_strconcat("at ", last->layout, NULL);
    table->text_rows = TEXT_ROWS;
    HR_ADD_COLUMN(table, "first_s", hr_time_at(&study->points[0], parts[row]), first_label,
                  HR_KIND_SECONDS, time_help, 0);
    HR_ADD_COLUMN(table, "last_s", hr_time_at(last, parts[row]), last_label, HR_KIND_SECONDS,
                  time_help, 0);
    HR_ADD_COLUMN(table, "lost_s", hr_lost_at(study, last, parts[row]), "Lost", HR_KIND_SECONDS,
                  "At the last point, beyond perfect scaling", 0);
    HR_ADD_COLUMN(table, "lost_share", hr_lost_at(study, last, parts[row]) / last->elapsed.mean,
                  "of the run", HR_KIND_SHARE, "That, over the elapsed time there", HR_BAR);
    HR_ADD_RUN_COLUMNS(table, study->layouts, "lost_s_at",
                       hr_lost_at(study, &study->points[run], parts[row]), "Lost at",
                       HR_KIND_SECONDS, "At this layout, beyond perfect scaling", HR_DETAIL);
    hr_sort_rows(table, "lost_s", true);
}

static void add_losses(const struct hr_study *study, const struct loss_table *kind,
                       struct hr_document *document) {
    g_autoptr(GPtrArray) list = hr_parts_that_can_lose(study, kind->kind);
    const struct hr_program_part **parts = (void *)list->pdata;
    struct hr_section *table = hr_add_table(document, kind->key, kind->title,
                                            "Seconds lost against perfect scaling", list->len);
    HR_ADD_COLUMN(table, "name", parts[row]->name, kind->noun, HR_KIND_TEXT, "Its name", 0);
    HR_ADD_COLUMN(table, "module", parts[row]->module, "Module", HR_KIND_TEXT,
                  "The executable or library that holds it", HR_DETAIL);
    hr_add_loss_columns(table, study, parts, kind->time);
    for (guint i = 0; kind->kind == HR_FUNCTION && i < study->runs->len; i++) {
        const struct hr_digest *run = study->runs->pdata[i];
        if (run->no_samples_because) {
            hr_add_note(table, "Not measured in %s: %s", run->path, run->no_samples_because);
            break;
        }
    }
}

void hr_scaling_losses(const void *study, struct hr_document *document) {
    for (size_t i = 0; i < G_N_ELEMENTS(loss_tables); i++)
        add_losses(study, &loss_tables[i], document);
    hr_add_path_losses(study, document);
}
