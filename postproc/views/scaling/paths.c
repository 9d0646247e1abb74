/* Which call paths stop scaling. */
#include "postproc/analysis/sets/losses.h"
#include "postproc/views/path_columns.h"
#include "postproc/views/scaling/views.h"

void hr_add_path_losses(const struct hr_study *study, struct hr_document *document) {
    g_autoptr(GArray) paths = hr_paths_that_lose(study);
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++)
        if (hr_path_at(paths, i)->explains) {
            g_array_append_val(named, i);
            g_ptr_array_add(parts, (void *)hr_path_at(paths, i)->part);
        }
    struct hr_section *table =
        hr_add_table(document, "paths", "Call paths that stop scaling",
                     "Seconds lost against perfect scaling, with callees", named->len);
    HR_ADD_PATH_COLUMNS(table, paths, g_array_index(named, guint, row));
    hr_add_loss_columns(table, study, (void *)parts->pdata,
                        "On the thread that spends most in it; for an MPI call, on the mean rank");
    for (size_t i = 0; i < study->point_count; i++) {
        const char *reason = hr_no_paths_because(study->sets[i]);
        if (reason) {
            hr_add_note(table, "No call paths at %s: %s", study->layouts[i], reason);
            break;
        }
    }
}
