#include "postproc/views/report/path_figures.h"

#include "postproc/analysis/paths/branches.h"
#include "postproc/analysis/paths/inclusive.h"
#include "postproc/analysis/paths/site_callers.h"
#include "postproc/util/cut.h"
#include "postproc/util/names.h"
#include "postproc/views/report/columns.h"

#include <math.h>

void hr_add_worth_columns(struct hr_section *table, const struct hr_run_model *run,
                          const struct hr_worth *worths) {
    const char *why = hr_why_no_worth(run);
    HR_ADD_COLUMN(table, "worth_text", hr_adopt_text(table->document, hr_worth_text(worths[row])),
                  "Worth", HR_KIND_TEXT,
                  "Speedup of the whole job if it and its callees cost nothing",
                  HR_ESTIMATE | (why ? HR_DETAIL : 0));
    HR_ADD_COLUMN(table, "worth", worths[row].speedup, "Likely worth", HR_KIND_SPEEDUP,
                  "That as one number, where it is likely to be right within 5%",
                  HR_ESTIMATE | HR_DETAIL);
    HR_ADD_COLUMN(table, "worth_low", worths[row].low, "At least", HR_KIND_SPEEDUP,
                  "The low end of its range", HR_ESTIMATE | HR_DETAIL);
    HR_ADD_COLUMN(table, "worth_high", worths[row].high, "At most", HR_KIND_SPEEDUP,
                  "The high end of its range", HR_ESTIMATE | HR_DETAIL);
    hr_explain_null(table, "worth_text", why);
    hr_explain_null(table, "worth_low", why);
    hr_explain_null(
        table, "worth",
        why ? why
            : "only a range is known, as ranks or threads take turns to wait or samples "
              "are few; or the function only waits.");
    hr_explain_null(table, "worth_high",
                    why ? why : "too little of the run would be left, or the function only waits.");
}

void hr_add_function_worth(struct hr_section *table, const struct hr_run_model *run) {
    const struct hr_functions *functions = hr_named_functions_of(run);
    g_autofree struct hr_worth *worths = g_new(struct hr_worth, functions->count);
    for (size_t i = 0; i < functions->count; i++)
        worths[i] = hr_worth_of_callee(run, functions->rows[i].id);
    hr_add_worth_columns(table, run, worths);
}

void hr_add_useful_share_with_callees(struct hr_section *table, const struct hr_run_model *run,
                                      double useful_s) {
    const struct hr_functions *functions = hr_named_functions_of(run);
    const struct hr_callee_time *times = hr_callee_times_of(run);
    g_autofree double *shares = g_new(double, functions->count);
    bool differs = false;
    for (size_t i = 0; i < functions->count; i++) {
        double own = functions->rows[i].useful_s / useful_s;
        shares[i] =
            fmax(fmin(times[functions->rows[i].id].time.inclusive.useful_s / useful_s, 1), own);
        differs |= own >= 0.01 && shares[i] > own + 0.05;
    }
    if (differs)
        HR_ADD_COLUMN(table, "inclusive_share", shares[row], "With callees", HR_KIND_SHARE,
                      "Its share of useful time with callees, on which its worth rests",
                      HR_OPTIONAL);
}

void hr_add_inclusive_columns(struct hr_section *table, const struct hr_run_model *run) {
    const struct hr_function_time *rows = hr_named_functions_of(run)->rows;
    const struct hr_callee_time *times = hr_callee_times_of(run);
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    HR_ADD_COLUMN(table, "inclusive_coverage", hr_inclusive_coverage(run, &rows[row]),
                  "With callees", HR_KIND_SHARE,
                  "Its share of all sampled CPU time, with callees, and recursion counted once",
                  isnan(tree->complete) ? HR_DETAIL : 0);
    HR_ADD_COLUMN(table, "inclusive_mpi_s",
                  tree->missing ? NAN : times[rows[row].id].time.inclusive.mpi_s, "In MPI",
                  HR_KIND_SECONDS, "Time in the MPI calls beneath it, summed over ranks",
                  tree->missing || !run->uses_mpi ? HR_DETAIL : HR_OPTIONAL);
    hr_explain_null(table, "inclusive_coverage",
                    tree->missing ? tree->missing : hr_why_no_samples(run));
    hr_explain_null(table, "inclusive_mpi_s", tree->missing);
    hr_add_function_worth(table, run);
}

static const char *site_text(const struct hr_run_model *run, struct hr_document *document,
                             struct hr_group_key site) {
    struct hr_source_place place = hr_source_place_of(&run->profile, site.module, site.offset);
    return hr_adopt_text(document, hr_source_place_text(&place));
}

static struct hr_section *add_callers(const struct hr_run_model *run, struct hr_document *document,
                                      const char *key, bool of_waits) {
    const GPtrArray *all = hr_site_callers_of(run)->rows;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (!of_waits || ((struct hr_site_caller *)all->pdata[i])->waiting_s != 0)
            g_ptr_array_add(list, all->pdata[i]);
    const struct hr_site_caller **callers = (void *)list->pdata;
    struct hr_section *table =
        hr_add_table(document, key, "Who calls those sites",
                     "For a site in a wrapper or a library, the places that lead to it", list->len);
    table->text_rows = 10;
    HR_ADD_COLUMN(table, "function",
                  hr_run_mpi_function(run, (int32_t)callers[row]->site.tag)->name, "Function",
                  HR_KIND_TEXT, "The MPI function", 0);
    HR_ADD_COLUMN(table, "site", site_text(run, document, callers[row]->site), "Call site",
                  HR_KIND_TEXT, "Where it is called", 0);
    hr_add_place_columns(table, run, list->pdata, "called_from", "Reached from",
                         "The innermost call in user code that tells the site's paths apart");
    HR_ADD_COLUMN(table, "time_s", callers[row]->time_s, "Time", HR_KIND_SECONDS,
                  "Time inside MPI on that path, summed over ranks",
                  HR_ESTIMATE | (of_waits ? HR_DETAIL : 0));
    HR_ADD_COLUMN(table, "waiting_s", callers[row]->waiting_s, "Waiting", HR_KIND_SECONDS,
                  "The part spent waiting for other ranks, in the site's proportion",
                  HR_ESTIMATE | (of_waits ? 0 : HR_DETAIL));
    HR_ADD_COLUMN(table, "share", callers[row]->rank_s / hr_rank_time_s(run), "Of the run",
                  HR_KIND_SHARE, "Its time in the mean rank, over the elapsed time",
                  HR_ESTIMATE | HR_OPTIONAL);
    hr_explain_null(table, "waiting_s", hr_run_waits_unknown_because(run));
    return table;
}

void hr_add_mpi_callers(const struct hr_run_model *run, struct hr_document *document) {
    add_callers(run, document, "mpi_callers", false);
}

void hr_add_wait_callers(const struct hr_run_model *run, struct hr_document *document) {
    hr_sort_rows(add_callers(run, document, "wait_callers", true), "waiting_s", true);
}

static double useful_share(const struct hr_call_tree *tree, const GArray *path, guint step) {
    return tree->times[g_array_index(path, uint32_t, step)].inclusive.useful_s /
           tree->times[HR_CALL_ROOT].inclusive.useful_s;
}

/* The first step, the last two, and those after which most time leaves the path. */
static bool *choose_steps(const struct hr_call_tree *tree, const GArray *path) {
    enum { MIDDLE_STEPS = 3 };
    bool *is_shown = g_new0(bool, path->len);
    is_shown[0] = is_shown[path->len - 1] = is_shown[MAX(path->len, 2) - 2] = true;
    for (int round = 0; round < MIDDLE_STEPS; round++) {
        guint steepest = 0;
        double most = -1;
        for (guint i = 1; i + 1 < path->len; i++) {
            double drop = useful_share(tree, path, i) - useful_share(tree, path, i + 1);
            if (!is_shown[i] && drop >= most) {
                steepest = i;
                most = drop;
            }
        }
        is_shown[steepest] = true;
    }
    return is_shown;
}

void hr_add_hot_path(const struct hr_run_model *run, struct hr_document *document) {
    enum { NAME_COLUMNS = 44 };
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    g_autoptr(GArray) path = hr_hot_path(tree);
    if (path->len < 2)
        return;
    g_autofree bool *is_shown = choose_steps(tree, path);
    g_autoptr(GString) text = g_string_new("");
    double last_percent = 100;
    for (guint i = 0; i < path->len; i++) {
        if (!is_shown[i])
            continue;
        g_autofree char *name =
            hr_brief_name(tree->nodes[g_array_index(path, uint32_t, i)].routine->name);
        g_autofree char *valid = g_utf8_make_valid(name, -1);
        g_autofree char *cut = hr_cut_name(valid, NAME_COLUMNS);
        g_string_append_printf(text, "%s%s",
                               i == 0            ? ""
                               : is_shown[i - 1] ? " → "
                                                 : " → … → ",
                               cut);
        double percent = round(100 * useful_share(tree, path, i));
        if (percent != last_percent || i + 1 == path->len)
            g_string_append_printf(text, " (%.0f%%)", percent);
        last_percent = percent;
    }
    struct hr_section *prose =
        hr_add_record(document, "hot_path", "Hot path, with shares of useful time", "");
    prose->text_only = true;
    hr_add_note(prose, "%s", text->str);
}
