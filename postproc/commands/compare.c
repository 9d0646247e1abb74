/* `headroom compare`. */
#include "postproc/analysis/sets/inlining.h"
#include "postproc/commands/commands.h"
#include "postproc/commands/sets.h"
#include "postproc/views/compare/views.h"

static const struct hr_set_view views[] = {
    {"verdict", hr_compare_verdict, "What was compared, its status, and any regression",
     "runs status settings", false},
    {"changes", hr_compare_changes, "Differences against noise, down to functions",
     "elapsed benchmarks symbols libraries", false},
    {"paths", hr_compare_call_paths, "The call paths that changed", "paths", false},
    {"metrics", hr_compare_metrics, "Times, efficiencies, speedups, categories and memory",
     "metrics speedups useful_time unseen categories memory", false},
    {"functions", hr_compare_functions, "The function tables side by side", "functions", false},
    {"build", hr_compare_build, "Compilers and flags", "build sources", false},
    {"loops", hr_compare_loops, "Loop metrics, cumulated speedups and loop profiles",
     "loop_metrics loop_curves loop_coverage loop_profiles", false},
    {"experiment", hr_compare_experiment, "What ran, and on what", "experiment", false},
    {0}};

struct choices {
    gboolean is_gate, no_inlined, match;
    char *benchmark;
    GStrv counts;
};

static bool parse_options(int *argc, char ***argv, struct choices *choices, double *threshold,
                          struct hr_output *output, struct hr_error *error) {
    g_autofree char *threshold_text = NULL;
    const GOptionEntry entries[] = {
        {"fail-on-regression", 0, 0, G_OPTION_ARG_NONE, &choices->is_gate,
         "Exit with status 1 if anything is slower or newly fails", NULL},
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &threshold_text,
         "Smaller changes never count (default: 5%)", "PERCENT"},
        {"benchmark", 0, 0, G_OPTION_ARG_FILENAME, &choices->benchmark,
         "Compare only this benchmark of a suite", "NAME"},
        {"match", 0, 0, G_OPTION_ARG_NONE, &choices->match,
         "Compare folders of one benchmark each, whatever their names", NULL},
        {"no-inlined", 0, 0, G_OPTION_ARG_NONE, &choices->no_inlined,
         "Count inlined code for the function that it was inlined into", NULL},
        {"counts", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &choices->counts,
         "Join a profile from `headroom count`: once for each side, in order", "FILE"},
        {0}};
    g_autofree char *details = hr_describe_set_views(
        views, "A, B and so on are profiles, or folders of repeats and benchmarks. Each is set "
               "against A.\nA verdict needs repeats.");
    const struct hr_command_help help = {"A B...", "Compare runs, and tell changes from noise.",
                                         details, entries, false};
    return hr_parse_arguments(&help, argc, argv, output, error) &&
           hr_parse_fraction("--threshold", threshold_text ? threshold_text : "5%", false,
                             threshold, error) &&
           (*argc >= 2 ||
            hr_fail(error, "name two or more profiles or folders; see `headroom compare --help`"));
}

static GPtrArray *read_benchmarks(char **paths, char **counts, bool match,
                                  struct hr_collection *collection, struct hr_error *error) {
    g_autoptr(GPtrArray) sides = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    if (counts && g_strv_length(counts) != g_strv_length(paths)) {
        hr_fail(error, "give --counts once for each of the %u sides", g_strv_length(paths));
        return NULL;
    }
    bool has_only_files = true;
    for (; *paths; paths++) {
        has_only_files &= !g_file_test(*paths, G_FILE_TEST_IS_DIR);
        collection->counts = counts ? *counts++ : NULL;
        guint first = collection->digests->len;
        if (!hr_collect(collection, *paths, error))
            return NULL;
        GPtrArray *side = g_ptr_array_new();
        for (guint i = first; i < collection->digests->len; i++)
            g_ptr_array_add(side, collection->digests->pdata[i]);
        g_ptr_array_add(sides, side);
    }
    return hr_sort_into_benchmarks(sides, match || has_only_files);
}

static bool keep_benchmark(GPtrArray *benchmarks, const char *name, struct hr_error *error) {
    g_autofree const char **names = g_new0(const char *, benchmarks->len + 1);
    for (guint i = 0; i < benchmarks->len; i++)
        names[i] = ((const struct hr_benchmark *)benchmarks->pdata[i])->name;
    int chosen = hr_choose("benchmark", name, names, error);
    if (chosen < 0)
        return false;
    g_ptr_array_set_size(benchmarks, chosen + 1);
    g_ptr_array_remove_range(benchmarks, 0, chosen);
    return true;
}

/* On stderr, so that a CI log has it whatever the format and wherever the report went. */
static int judge(const struct hr_comparison *comparison) {
    g_autoptr(GPtrArray) regressions = hr_describe_regressions(comparison, 0);
    for (guint i = 0; i < regressions->len; i++)
        hr_complain("%s", (const char *)regressions->pdata[i]);
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(g_free);
    for (size_t side = 1; side < comparison->side_count; side++) {
        hr_list_absences(comparison, side, remarks);
        hr_list_mismatches(comparison, side, remarks);
        hr_list_doubts(comparison, side, remarks);
    }
    for (guint i = 0; i < remarks->len; i++)
        hr_complain("%s", (const char *)remarks->pdata[i]);
    if (regressions->len)
        return HR_EXIT_REGRESSION;
    if (!comparison->differences->len)
        return hr_complain("no benchmark succeeded on both sides, so nothing was compared");
    for (const struct hr_difference *group = hr_differences_begin(comparison);
         group < hr_differences_end(comparison); group = hr_group_end(comparison, group))
        if (group->outcome == HR_NO_VERDICT)
            hr_complain("no verdict on %s in %s: one run on each side cannot show the noise",
                        group->benchmark->name, comparison->runs[group->side]);
    return HR_EXIT_OK;
}

int hr_command_compare(int argc, char **argv) {
    g_auto(hr_output) output = {0};
    g_autoptr(hr_collection) collection = hr_collection_new();
    g_auto(hr_comparison) comparison = {0};
    struct choices choices = {0};
    struct hr_error error;
    bool parsed = parse_options(&argc, &argv, &choices, &comparison.threshold, &output, &error);
    g_autofree char *wanted = choices.benchmark;
    g_auto(GStrv) counts = choices.counts;
    g_autoptr(GPtrArray) benchmarks =
        parsed ? read_benchmarks(argv, counts, choices.match, collection, &error) : NULL;
    if (!benchmarks || (wanted && !keep_benchmark(benchmarks, wanted, &error)))
        return hr_complain("%s", error.message);
    for (guint i = 0; i < benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = benchmarks->pdata[i];
        if (!hr_level_inlining(benchmark->repeats, benchmark->side_count, choices.no_inlined,
                               &error))
            return hr_complain("%s", error.message);
    }
    comparison.paths = argv;
    hr_comparison_build(&comparison, g_steal_pointer(&benchmarks));

    g_autofree char *title = g_strjoinv(" vs ", argv);
    g_autoptr(hr_document) document = hr_document_new("compare", title);
    if (!hr_write_set_views(views, &comparison, collection, document, &output, &error))
        return hr_complain("%s", error.message);
    return choices.is_gate ? judge(&comparison) : HR_EXIT_OK;
}
