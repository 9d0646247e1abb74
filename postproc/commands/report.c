/* `headroom report`. */
#include "postproc/analysis/code/join.h"
#include "postproc/analysis/paths/lookup.h"
#include "postproc/analysis/run/place.h"
#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/views/report/doubts.h"
#include "postproc/views/report/views.h"

static const struct hr_report_view *const summary = &hr_report_views[0];

static char *describe_views(void) {
    GString *text = g_string_new("Views:\n");
    for (const struct hr_report_view *view = hr_report_views; view->name; view++)
        g_string_append_printf(text, "  %-12s%s\n", view->name, view->summary);
    g_string_append_printf(text, "  %-12s%s\n", "all",
                           "All but the summary: the default for JSON, CSV and HTML");
    return g_string_free(text, FALSE);
}

/* One of hr_report_views, its nameless end for all of them, or NULL. */
static const struct hr_report_view *choose_view(const struct hr_output *output, bool asks_for_calls,
                                                struct hr_error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const struct hr_report_view *view = hr_report_views; view->name; view++)
        g_ptr_array_add(names, (void *)view->name);
    g_ptr_array_add(names, "all");
    const char *standard = "all";
    if (!output->table && output->format->needs)
        standard = output->format->needs;
    else if (!output->table && output->format->is_for_terminal)
        standard = asks_for_calls ? "calls" : summary->name;
    else if (!output->table && output->format->has_one_table && asks_for_calls)
        standard = "calls";
    int chosen = hr_choose("view", output->view ? output->view : standard,
                           (const char *const *)names->pdata, error);
    return chosen < 0 ? NULL : &hr_report_views[chosen];
}

struct step {
    const char *view;
    const struct hr_view_part *part;
};

/* What to compute, as struct step. For a --table that no part lists it is everything, from which
 * the error then takes the choices. */
static GArray *plan_steps(const struct hr_report_view *chosen, const struct hr_output *output) {
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    for (const struct hr_report_view *view = hr_report_views; view->name; view++) {
        bool is_chosen = chosen->name ? view == chosen : view != summary;
        for (size_t i = 0; is_chosen && i < HR_MAX_VIEW_PARTS && view->parts[i].tables; i++) {
            struct step step = {view->name, &view->parts[i]};
            g_array_append_val(steps, step);
            if (hr_names_table(output, step.part->tables))
                return g_array_remove_range(steps, 0, steps->len - 1);
        }
    }
    return steps;
}

static unsigned reads_of(const GArray *steps) {
    unsigned reads = 0;
    for (guint i = 0; i < steps->len; i++)
        reads |= g_array_index(steps, struct step, i).part->reads;
    return reads;
}

static void take_steps(const GArray *steps, const struct hr_run_model *run,
                       const struct hr_view_options *options, struct hr_document *document) {
    for (guint i = 0; i < steps->len; i++) {
        struct step step = g_array_index(steps, struct step, i);
        document->view = step.view;
        if (step.part->add)
            step.part->add(run, document);
        else
            step.part->add_with_options(run, options, document);
    }
    hr_add_doubts(run, document);
}

static bool shows(const GArray *steps, const char *view) {
    for (guint i = 0; i < steps->len; i++)
        if (strcmp(g_array_index(steps, struct step, i).view, view) == 0)
            return true;
    return false;
}

static enum hr_flame_tables flames_for(const struct hr_format *format) {
    if (format->draws)
        return HR_PAGE_FLAMES;
    return format->needs ? HR_WHOLE_FLAMES : HR_NO_FLAMES;
}

static bool choose_rank(const struct hr_run_model *run, char *typed,
                        struct hr_view_options *choices, struct hr_error *error) {
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(g_strstrip(typed), 10, 0, INT32_MAX, &number, NULL))
        return hr_fail(error, "--rank takes the number of one rank, not \"%.100s\"", typed);
    choices->only_rank = hr_run_rank(run, (int32_t)number);
    return choices->only_rank || hr_fail(error, "the profile has no rank %s; the run had %s", typed,
                                         hr_show_count((size_t)run->info->ranks, "rank").text);
}

/* A shell leaves the ~ of --source=~/app as it is. A file stands for its folder. */
static bool find_source_folder(char **typed, struct hr_error *error) {
    bool is_home = g_str_equal(*typed, "~") || g_str_has_prefix(*typed, "~/");
    g_autofree char *path = g_strconcat(is_home ? g_get_home_dir() : "", *typed + is_home, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return hr_fail(error, "--source takes a folder, and \"%s\" is none", *typed);
    g_free(*typed);
    *typed = g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(path) : g_path_get_dirname(path);
    return true;
}

int hr_command_report(int argc, char **argv) {
    g_autofree char *details = describe_views();
    g_autofree char *user_code = NULL, *counts = NULL, *sort = NULL;
    g_auto(GStrv) source = NULL;
    gboolean idle_cores = FALSE, no_source = FALSE, force_source = FALSE, no_inlined = FALSE;
    g_autofree char *rank = NULL, *function = NULL;
    const GOptionEntry options[] = {
        {"user-code", 0, 0, G_OPTION_ARG_FILENAME, &user_code,
         "Libraries to count as user code; ! before one excludes it", "PATTERN,..."},
        {"counts", 0, 0, G_OPTION_ARG_FILENAME, &counts,
         "Join a profile that `headroom count` made of the same build", "FILE"},
        {"source", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source,
         "Look for source files in and around this folder; may be repeated", "DIR"},
        {"force-source", 0, 0, G_OPTION_ARG_NONE, &force_source,
         "Show files in that folder even if they have changed", NULL},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &no_source,
         "Leave source text out, as for a page that you share", NULL},
        {"no-inlined", 0, 0, G_OPTION_ARG_NONE, &no_inlined,
         "Count inlined code for the function that it was inlined into", NULL},
        {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort, "Sort the counts view by hits or by name",
         "ORDER"},
        {"rank", 0, 0, G_OPTION_ARG_FILENAME, &rank, "Show only this rank's call paths", "N"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME, &function,
         "Show this function's callers and callees, or its source", "NAME"},
        {"idle-cores", 0, 0, G_OPTION_ARG_NONE, &idle_cores,
         "Give each idle core its own row in the placement view", NULL},
        {0}};
    const struct hr_command_help help = {
        .operands = "FILE",
        .summary = "Show where a profiled run's time went, and what to change.",
        .details = details,
        .options = options,
    };
    g_auto(hr_output) output = {0};
    struct hr_error error;
    if (!hr_parse_arguments(&help, &argc, &argv, &output, &error))
        return hr_complain("%s", error.message);
    if (argc != 1)
        return hr_complain("report takes one profile, not %d; see `headroom report --help`", argc);
    const struct hr_report_view *chosen = choose_view(&output, rank || function, &error);
    if (!chosen)
        return hr_complain("%s", error.message);
    for (char **tree = source; tree && *tree; tree++)
        if (!find_source_folder(tree, &error))
            return hr_complain("%s", error.message);
    if (force_source && !source)
        return hr_complain("--force-source needs the folder of the sources: add --source DIR");
    g_autoptr(GArray) steps = plan_steps(chosen, &output);
    if (rank && !shows(steps, "calls"))
        return hr_complain("--rank applies only to the calls view");
    if (function && !shows(steps, "calls") && !shows(steps, "source"))
        return hr_complain("--function applies only to the calls view and the source view");
    g_autoptr(hr_run_model) run = hr_run_load(argv[0], reads_of(steps), &error);
    if (!run)
        return hr_complain("%s", error.message);
    run->user_code = user_code;
    if (no_inlined)
        hr_forget_inlining(&run->profile);
    int order =
        hr_choose("order", sort ? sort : "hits", (const char *[]){"hits", "name", NULL}, &error);
    if (order < 0 || (counts && !hr_run_join_counts(run, counts, &error)))
        return hr_complain("%s", error.message);
    g_autofree bool *functions = function ? hr_find_callees(run, function, &error) : NULL;
    struct hr_view_options choices = {.chosen_functions = functions,
                                      .every_path = output.all,
                                      .is_for_people = output.format->is_for_terminal,
                                      .flames = flames_for(output.format),
                                      .counts_by_name = order == 1,
                                      .idle_cores = idle_cores || output.all,
                                      .every_node = output.all,
                                      .without_source = no_source,
                                      .forces_source = force_source,
                                      .source_trees = source};
    if ((function && !functions) || (rank && !choose_rank(run, rank, &choices, &error)))
        return hr_complain("%s", error.message);

    g_autoptr(hr_document) document =
        hr_document_new("report", *run->info->name ? run->info->name : hr_run_program(run));
    document->csv_table = chosen->name ? chosen->csv_table : "run";
    if (output.format->is_for_terminal && chosen != summary)
        hr_add_incomplete_warning(run, document);
    if (output.format->draws)
        hr_add_ending_alarm(run, document);
    take_steps(steps, run, &choices, document);
    return hr_output_write(&output, document, &error) ? HR_EXIT_OK
                                                      : hr_complain("%s", error.message);
}
