/* Which functions, regions and MPI calls stop scaling. */
#include "postproc/views/scaling/views.h"
#include "postproc/views/side_by_side.h"

#include <math.h>

enum { TEXT_ROWS = 5 };

static double time_at(const struct hr_point *point, const struct hr_part *part) {
    return hr_part_mean(point->repeats, part, HR_PART_CRITICAL_S);
}

/* Its time beyond what it would take if it scaled perfectly from the first point. */
static double lost_at(const struct hr_study *study, const struct hr_point *point,
                      const struct hr_part *part) {
    return time_at(point, part) - time_at(&study->points[0], part) * point->work / point->p;
}

/* Waiting shows in the tree and as MPI calls. Without regions, the whole run is outside them. */
static GPtrArray *parts_that_can_lose(const struct hr_study *study, enum hr_part_kind kind) {
    GPtrArray *parts = hr_list_parts(study->sets, study->point_count, kind);
    for (guint i = parts->len; i-- > 0;)
        if (((const struct hr_part *)parts->pdata[i])->is_waiting)
            g_ptr_array_remove_index(parts, i);
    if (study->point_count == 1 || (kind == HR_REGION && parts->len == 1))
        g_ptr_array_set_size(parts, 0);
    return parts;
}

const struct hr_part *hr_worst_part(const struct hr_study *study, enum hr_part_kind kind,
                                    double *lost_s) {
    g_autoptr(GPtrArray) parts = parts_that_can_lose(study, kind);
    const struct hr_part *worst = NULL;
    *lost_s = 0;
    for (guint i = 0; i < parts->len; i++) {
        double own_s = lost_at(study, hr_last_point(study), parts->pdata[i]);
        if (own_s > *lost_s) {
            *lost_s = own_s;
            worst = parts->pdata[i];
        }
    }
    return worst;
}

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

static struct hr_section *start_table(const struct hr_study *study, const struct loss_table *kind,
                                      struct hr_document *document) {
    g_autofree char *first = g_strconcat("Time at ", study->layouts[0], NULL);
    g_autofree char *last = g_strconcat("at ", hr_last_point(study)->layout, NULL);
    const struct hr_field fields[] = {
        {"name", kind->noun, HR_KIND_TEXT, "Its name", 0},
        {"module", "Module", HR_KIND_TEXT, "The executable or library that holds it", HR_DETAIL},
        {"first_s", first, HR_KIND_SECONDS, kind->time, 0},
        {"last_s", last, HR_KIND_SECONDS, kind->time, 0},
        {"lost_s", "Lost", HR_KIND_SECONDS, "At the last point, beyond perfect scaling", 0},
        {"lost_share", "of the run", HR_KIND_SHARE, "That, over the elapsed time there", HR_BAR},
        {0}};
    struct hr_section *table = hr_add_table(document, kind->key, kind->title,
                                            "Seconds lost against perfect scaling", fields);
    hr_add_run_fields(table,
                      &(struct hr_field){"lost_s_at", "Lost at", HR_KIND_SECONDS,
                                         "At this layout, beyond perfect scaling", HR_DETAIL},
                      study->layouts);
    table->text_rows = TEXT_ROWS;
    return table;
}

static void add_losses(const struct hr_study *study, const struct loss_table *kind,
                       struct hr_document *document) {
    struct hr_section *table = start_table(study, kind, document);
    const struct hr_point *last = hr_last_point(study);
    g_autoptr(GPtrArray) parts = parts_that_can_lose(study, kind->kind);
    for (guint i = 0; i < parts->len; i++) {
        const struct hr_part *part = parts->pdata[i];
        hr_put_text(table, part->name);
        hr_put_text(table, part->module);
        hr_put_number(table, time_at(&study->points[0], part));
        hr_put_number(table, time_at(last, part));
        hr_put_number(table, lost_at(study, last, part));
        hr_put_number(table, lost_at(study, last, part) / last->elapsed.mean);
        for (const struct hr_point *point = study->points; point <= last; point++)
            hr_put_number(table, lost_at(study, point, part));
    }
    hr_sort_rows(table, "lost_s", true);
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
}
