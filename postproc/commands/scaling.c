/* `headroom scaling`. */
#include "postproc/analysis/sets/inlining.h"
#include "postproc/commands/commands.h"
#include "postproc/commands/sets.h"
#include "postproc/launch/sweep/plan.h"
#include "postproc/views/scaling/views.h"

static const struct hr_set_view views[] = {
    {"advice", hr_scaling_advice, "How many threads to use, and in which layout",
     "recommendation failures", false},
    {"speedup", hr_scaling_speedup, "Time, speedup and efficiency; layouts in order",
     "points layouts", false},
    {"fits", hr_scaling_fits, "Fitted laws and their predictions", "fits predictions curves",
     false},
    {"efficiency", hr_scaling_efficiency, "The efficiency tree at each point", "efficiency_tree",
     false},
    {"losses", hr_scaling_losses, "Functions, regions, MPI calls and paths that stop scaling",
     "functions regions mpi paths", false},
    {"placement", hr_scaling_placement, "Cores used, migrations and problems", "placement", false},
    {"topology", hr_scaling_topology, "Time by core, PU and thread at each point",
     "topology topology_by_thread", true},
    {0}};

static bool parse_options(int *argc, char ***argv, struct hr_study *study, struct hr_output *output,
                          struct hr_error *error) {
    gboolean weak = false, strong = false;
    g_autofree char *efficiency = NULL;
    g_autofree char *predict = NULL;
    const GOptionEntry entries[] = {
        {"weak", 0, 0, G_OPTION_ARG_NONE, &weak, "The work grew in step with the threads", NULL},
        {"strong", 0, 0, G_OPTION_ARG_NONE, &strong,
         "The work was the same, whatever it looks like", NULL},
        {"efficiency", 0, 0, G_OPTION_ARG_FILENAME, &efficiency,
         "Recommend the largest count that keeps this (default: 70%)", "PERCENT"},
        {"predict", 0, 0, G_OPTION_ARG_FILENAME, &predict,
         "Threads in all to predict (default: 2 and 4 times the most measured)", "LIST"},
        {0}};
    g_autofree char *details =
        hr_describe_set_views(views, "Runs with the same ranks and threads count as repeats.");
    const struct hr_command_help help = {
        "DIR|FILE...", "Show how a program scales, and what stops it.", details, entries, false};
    if (!hr_parse_arguments(&help, argc, argv, output, error) ||
        !hr_parse_fraction("--efficiency", efficiency ? efficiency : "70%", true,
                           &study->target_efficiency, error))
        return false;
    if (study->target_efficiency == 0 || study->target_efficiency > 1)
        return hr_fail(error, "--efficiency must be above 0 and at most 100%%");
    if (weak && strong)
        return hr_fail(error, "give --weak or --strong, not both");
    study->said = weak ? HR_SCALING_WEAK : strong ? HR_SCALING_STRONG : HR_SCALING_UNSAID;
    study->predicted_threads = predict ? hr_parse_counts("--predict", predict, error) : NULL;
    if (predict && !study->predicted_threads)
        return false;
    return *argc > 0 || hr_fail(error, "name profiles or a folder; see `headroom scaling --help`");
}

int hr_command_scaling(int argc, char **argv) {
    g_auto(hr_output) output = {0};
    g_autoptr(hr_collection) collection = hr_collection_new();
    g_auto(hr_study) study = {0};
    struct hr_error error;
    bool read = parse_options(&argc, &argv, &study, &output, &error);
    for (int i = 0; read && i < argc; i++)
        read = hr_collect(collection, argv[i], &error);
    if (!read || !hr_study_build(&study, collection, &error) ||
        !hr_level_inlining(study.sets, study.point_count, false, &error))
        return hr_complain("%s", error.message);

    const struct hr_digest *first = study.runs->pdata[0];
    g_autoptr(hr_document) document =
        hr_document_new("scaling", *first->name ? first->name : first->program);
    return hr_write_set_views(views, &study, collection, document, &output, &error)
               ? HR_EXIT_OK
               : hr_complain("%s", error.message);
}
