/* `headroom report` and the list of its views. */
#include "postproc/analysis/code/join.h"
#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/views/report/views.h"

static const struct view {
    const char *name;
    void (*add)(const struct hr_run_model *run, struct hr_document *document);
    const char *summary;
} views[] = {
    {"summary", hr_view_summary, "One screen: the default for text"},
    {"findings", hr_view_findings, "What to change, and what it is worth"},
    {"efficiency", hr_view_efficiency, "What ran, the efficiency tree and the speedups"},
    {"ending", hr_view_ending, "Where each rank of an incomplete run was last seen"},
    {"ranks", hr_view_ranks, "Time by rank"},
    {"threads", hr_view_threads, "Time by thread"},
    {"mpi", hr_view_mpi, "MPI calls by function and call site, and message sizes"},
    {"waits", hr_view_waits, "Where ranks wait, for whom, and why"},
    {"traffic", hr_view_traffic, "Messages from rank to rank"},
    {"regions", hr_view_regions, "OpenMP parallel regions"},
    {"timeline", hr_view_timeline, "Each rank's useful time as the run goes on"},
    {"phases", hr_view_phases, "An efficiency tree for each named phase"},
    {"counters", hr_view_counters, "Counters, IPC, GFLOP/s, memory and I/O"},
    {"functions", hr_view_functions, "Time by function, library and category"},
    {"lines", hr_view_lines, "Hot source lines, and the lines that call libraries"},
    {"loops", hr_view_loops, "Loops, their cycles, and single-core speedups"},
    {"counts", hr_view_counts, "Exact calls, and lines and functions hit"},
    {"placement", hr_view_placement, "Where threads ran, and their bindings"},
    {"build", hr_view_build, "Compilers, flags and what they lack"},
    {"experiment", hr_view_experiment, "What ran, when, and on what machine"},
};
enum { SUMMARY = 0, VIEW_COUNT = G_N_ELEMENTS(views) };

static char *describe_views(void) {
    GString *text = g_string_new("Views:\n");
    for (size_t i = 0; i < VIEW_COUNT; i++)
        g_string_append_printf(text, "  %-12s%s\n", views[i].name, views[i].summary);
    g_string_append_printf(text, "  %-12s%s\n", "all",
                           "All but the summary: the default for JSON, CSV and HTML");
    return g_string_free(text, FALSE);
}

/* An index into `views`, VIEW_COUNT for all of them, or -1. */
static int choose_view(const struct hr_output *output, struct hr_error *error) {
    const char *names[VIEW_COUNT + 2] = {[VIEW_COUNT] = "all"};
    for (size_t i = 0; i < VIEW_COUNT; i++)
        names[i] = views[i].name;
    if (output->view)
        return hr_choose("view", output->view, names, error);
    return output->format == HR_FORMAT_TEXT && !output->table ? SUMMARY : VIEW_COUNT;
}

static void add_views(const struct hr_run_model *run, int chosen, enum hr_format format,
                      struct hr_document *document) {
    if (format == HR_FORMAT_TEXT && chosen != SUMMARY)
        hr_add_incomplete_warning(run, document);
    if (chosen == VIEW_COUNT)
        document->csv_table = "run";
    for (int i = 0; i < VIEW_COUNT; i++)
        if (chosen == i || (chosen == VIEW_COUNT && i != SUMMARY)) {
            document->view = views[i].name;
            views[i].add(run, document);
        }
}

int hr_command_report(int argc, char **argv) {
    g_autofree char *details = describe_views();
    g_autofree char *user_code = NULL, *counts = NULL, *sort = NULL;
    gboolean idle_cores = FALSE;
    const GOptionEntry options[] = {
        {"user-code", 0, 0, G_OPTION_ARG_FILENAME, &user_code,
         "Libraries to count as user code; ! before one excludes it", "PATTERN,..."},
        {"counts", 0, 0, G_OPTION_ARG_FILENAME, &counts,
         "Join a profile that `headroom count` made of the same build", "FILE"},
        {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort, "Sort the counts view by hits or by name",
         "ORDER"},
        {"idle-cores", 0, 0, G_OPTION_ARG_NONE, &idle_cores,
         "Give each idle core its own row in the placement view", NULL},
        {0}};
    const struct hr_usage usage = {
        .operands = "FILE",
        .summary = "Show where a profiled run's time went, and what to change.",
        .details = details,
        .options = options,
    };
    g_auto(hr_output) output = {0};
    struct hr_error error;
    if (!hr_parse_arguments(&usage, &argc, &argv, &output, &error))
        return hr_complain("%s", error.message);
    if (argc != 1)
        return hr_complain("report takes one profile, not %d; see `headroom report --help`", argc);
    int chosen = choose_view(&output, &error);
    g_autoptr(hr_run_model) run = chosen < 0 ? NULL : hr_run_load(argv[0], &error);
    if (!run)
        return hr_complain("%s", error.message);
    run->user_code = user_code;
    run->show_idle_cores = idle_cores || output.all;
    run->show_every_node = output.all;
    int order =
        hr_choose("order", sort ? sort : "hits", (const char *[]){"hits", "name", NULL}, &error);
    if (order < 0 || (counts && !hr_run_join_counts(run, counts, &error)))
        return hr_complain("%s", error.message);
    run->counts_by_name = order == 1;

    g_autoptr(hr_document) document =
        hr_document_new("report", *run->info->name ? run->info->name : hr_run_program(run));
    add_views(run, chosen, output.format, document);
    return hr_output_write(&output, document, &error) ? HR_EXIT_OK
                                                      : hr_complain("%s", error.message);
}
