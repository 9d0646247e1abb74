/* `headroom tune`: its options, and the order of its steps. */
#include "postproc/views/tune.h"
#include "postproc/analysis/findings/findings.h"
#include "postproc/analysis/tuning/settings.h"
#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/launch/preload.h"
#include "postproc/launch/sweep/logged.h"
#include "postproc/launch/tune/folder.h"
#include "postproc/launch/tune/journal.h"
#include "postproc/launch/tune/runs.h"
#include "postproc/launch/tune/script.h"
#include "postproc/launch/tune/selection.h"
#include "postproc/util/command_line.h"

#include <math.h>

static const double DEFAULT_BUDGET_S = 600, MAX_BUDGET_S = 1e7;

typedef struct options {
    char *budget, *check, *format, *folder, *insisted;
    GStrv files;
    struct hr_layout_options layouts;
    double budget_s;
    struct hr_output output;
} options;

static void clear_options(struct options *given) {
    char *texts[] = {given->budget,        given->check,           given->format,
                     given->folder,        given->insisted,        given->layouts.ranks,
                     given->layouts.cores, given->layouts.threads, given->layouts.launcher};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(given->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options, clear_options)

static bool parse_budget(const char *text, double *budget_s, struct hr_error *error) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    g_autofree char *unit = g_strstrip(g_strdup(end));
    *budget_s = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (!g_ascii_strcasecmp(unit, units[i].name))
            *budget_s = number * units[i].seconds;
    return (*budget_s > 0 && *budget_s <= MAX_BUDGET_S) ||
           hr_fail(error, "--budget: \"%.100s\" is not a time such as 90, 15m or 2h, up to %.0f s",
                   text, MAX_BUDGET_S);
}

/* Any but the exports, which need a profile. */
static bool parse_format(const char *name, struct hr_output *output, struct hr_error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, true);
    for (const struct hr_format *format = hr_formats; format->name && !format->needs; format++)
        g_ptr_array_add(names, (void *)format->name);
    int chosen = name ? hr_choose("format", name, (const char *const *)names->pdata, error) : 0;
    output->format = &hr_formats[MAX(chosen, 0)];
    return chosen >= 0;
}

static bool parse_options(int *argc, char ***argv, struct options *given, struct hr_error *error) {
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given->folder,
         "Folder for tuned.sh, the profile and logs", "DIR"},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &given->budget,
         "End within this time, as in 90, 15m or 2h (default: 600)", "SECONDS"},
        {"check", 0, 0, G_OPTION_ARG_FILENAME, &given->check,
         "A shell command that must succeed after each run", "COMMAND"},
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &given->format,
         "text, json, csv, or html (default: text)", "FORMAT"},
        {"all", 'a', 0, G_OPTION_ARG_NONE, &given->output.all, "In text, show every column", NULL},
        {"try", 0, 0, G_OPTION_ARG_FILENAME, &given->insisted,
         "Try these candidates, or all, whatever the profile suggests", "NAMES"},
        {"candidates", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given->files,
         "Add the candidates in this file: NAME VARIABLE=VALUE...", "FILE"},
        {"cores", 0, 0, G_OPTION_ARG_FILENAME, &given->layouts.cores,
         "Also try the layouts with this many threads in all", "N"},
        {"ranks", 'n', 0, G_OPTION_ARG_FILENAME, &given->layouts.ranks,
         "Also try these numbers of MPI ranks", "LIST"},
        {"threads", 't', 0, G_OPTION_ARG_FILENAME, &given->layouts.threads,
         "Also try these numbers of threads in each rank", "LIST"},
        {"launcher", 0, 0, G_OPTION_ARG_FILENAME, &given->layouts.launcher,
         "For layouts: srun, mpirun, none, or your own words with {ranks}", "WORDS"},
        {0}};
    const struct hr_command_help help = {
        "-o DIR [--] COMMAND...", "Try settings that need no rebuild, and measure what they gain.",
        "The command runs many times. DIR/tuned.sh exports the settings that win, and the same\n"
        "command line resumes a tuning that was interrupted. A check has the run's output as its\n"
        "input and in the file $TUNE_OUTPUT, and the first run's in $TUNE_REFERENCE. Layouts, "
        "with\n"
        "{ranks}, {threads} and {cores} in the command, work as in `headroom sweep`.",
        entries, true};
    given->budget_s = DEFAULT_BUDGET_S;
    if (!hr_parse_arguments(&help, argc, argv, NULL, error) ||
        !parse_format(given->format, &given->output, error) ||
        (given->budget && !parse_budget(given->budget, &given->budget_s, error)))
        return false;
    if (!given->folder || !*given->folder)
        return hr_fail(error, "name a folder for the results with -o");
    return *argc > 0 || hr_fail(error, "name a command; see `headroom tune --help`");
}

/* NULL if there is none, or if it saw little of the work. */
static struct hr_run_model *load_profile(const char *path) {
    struct hr_error ignored;
    g_autoptr(hr_run_model) run = hr_run_load(path, HR_READ_ALL, &ignored);
    const struct hr_finding *first = run ? hr_findings_of(run)->pdata[0] : NULL;
    bool is_blind =
        !first || (first->tier == HR_TIER_ALARM && g_str_equal(first->kind, "child_processes"));
    return is_blind ? NULL : g_steal_pointer(&run);
}

static void announce(const struct hr_subject *subject, const struct hr_stopwatch *watch) {
    g_autofree char *names = hr_choice_name(subject->tried, ~(hr_choice)0);
    g_autoptr(GString) list = g_string_new(names);
    g_string_replace(list, "+", ", ", 0);
    if (watch->timings->len)
        hr_tell("Resuming after %s.", hr_show_count(watch->timings->len, "timing").text);
    hr_tell("Trying %s: %s.", hr_show_count(subject->tried->len, "candidate").text, list->str);
}

/* What is known may already decide it, and then nothing runs. */
static struct hr_search_result search(struct hr_sitting *sitting, struct hr_stopwatch *watch) {
    struct hr_search_result result = hr_search(sitting->subject->tried, watch);
    if (!result.is_cut_short)
        return result;
    hr_search_result_clear(&result);
    announce(sitting->subject, watch);
    struct hr_runner runner = hr_runner_of(sitting);
    watch->runner = &runner;
    result = hr_search(sitting->subject->tried, watch);
    watch->runner = NULL;
    hr_end_sitting(sitting, hr_expected_cost_s(watch, 0));
    return result;
}

static GStrv whole_settings(const struct hr_subject *subject, hr_choice choice) {
    g_auto(GStrv) environment = hr_environment_of(subject, choice);
    GStrv settings = hr_settings_of(subject, choice);
    g_auto(GStrv) names = hr_setting_names(settings);
    for (char **name = names; *name; name++)
        settings = g_environ_setenv(settings, *name, g_environ_getenv(environment, *name), true);
    return settings;
}

static char *quoted_command(const struct hr_subject *subject, hr_choice choice) {
    g_auto(GStrv) command = hr_command_of(subject, choice);
    return hr_quote_command(command);
}

static bool conclude(struct hr_tuning tuning, const struct hr_sitting *sitting, bool has_ranks,
                     const struct hr_output *output, struct hr_error *error) {
    const struct hr_subject *subject = sitting->subject;
    hr_choice best = tuning.result->best ? tuning.result->best->choice : 0;
    g_auto(GStrv) settings = best ? whole_settings(subject, best) : NULL;
    g_autofree char *command = best && subject->layouts ? quoted_command(subject, best) : NULL;
    g_autofree char *lost_line = best && !sitting->check ? hr_line_lost_by(sitting, best) : NULL;
    tuning.best_lost_line = lost_line;
    tuning.best_settings = settings;
    tuning.best_command = command;
    tuning.best_ranks = hr_layout_of(subject, best).ranks;
    tuning.best_threads = hr_layout_of(subject, best).threads;
    if (!hr_write_tuned_script(&tuning, subject, has_ranks, error))
        return false;
    if (sitting->is_broken)
        return hr_fail(error, "%s", sitting->error.message);
    if (hr_interruption()) {
        hr_tell("The same command resumes the tuning.");
        hr_die_if_interrupted();
    }
    g_autoptr(hr_document) document = hr_document_new("tune", tuning.command);
    hr_view_tuning(&tuning, output->format->is_for_terminal, document);
    return hr_output_write(output, document, error);
}

static bool tune(struct hr_sitting *sitting, struct hr_subject *subject, GPtrArray *table,
                 const struct hr_output *output, struct hr_error *error) {
    g_autofree char *journal = g_build_filename(sitting->folder, HR_JOURNAL_NAME, NULL);
    g_autofree char *profile = g_build_filename(sitting->folder, HR_PROFILE_NAME, NULL);
    g_autofree char *command = quoted_command(subject, 0);
    hr_tell("This runs the command many times, for up to %s, so it must be safe to repeat: %s",
            hr_show_duration(sitting->budget_s).text, command);
    hr_catch_interruptions();
    g_auto(hr_stopwatch) watch = {0};
    hr_stopwatch_init(&watch);
    bool has_run = hr_journal_read(journal, subject->tried, &watch);
    bool is_new = !has_run;
    if (is_new)
        has_run = watch.is_warm = hr_make_first_run(sitting);

    g_autoptr(hr_run_model) run = has_run ? load_profile(profile) : NULL;
    if (is_new && has_run && !run && hr_profile_serial_programs(sitting))
        run = load_profile(profile);
    if (has_run && !run)
        hr_tell("The work itself could not be profiled, so what helps serial programs is tried.");
    g_autoptr(GPtrArray) absent = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
    if (has_run && !hr_select_candidates(table, run, subject, absent, skipped, error))
        return false;
    /* Again, now that the candidates which it names are known. */
    hr_journal_read(journal, subject->tried, &watch);
    sitting->check_s = watch.check_s;
    g_auto(hr_search_result) result = search(sitting, &watch);
    if (!is_new && !watch.is_warm && !result.is_cut_short)
        hr_tell("Nothing was run: %s holds a finished tuning. If the input or the machine has "
                "changed, choose another folder.",
                sitting->folder);
    if (!result.best && (!has_run || sitting->is_broken || hr_interruption())) {
        result.verdict = HR_UNDECIDED;
        result.is_cut_short = true;
    }
    struct hr_tuning tuning = {.command = command,
                               .folder = sitting->folder,
                               .is_checked = sitting->check,
                               .profile = run ? profile : NULL,
                               .profiled_s = run ? run->elapsed_s : NAN,
                               .total_s = run ? run->total_s : NAN,
                               .has_layouts = subject->layouts,
                               .tried = subject->tried,
                               .absent = absent,
                               .skipped = skipped,
                               .result = &result,
                               .budget_s = sitting->budget_s,
                               .run_s = has_run ? hr_expected_cost_s(&watch, 0) : NAN};
    return conclude(tuning, sitting, !run || run->uses_mpi || *run->info->step, output, error);
}

int hr_command_tune(int argc, char **argv) {
    struct hr_sitting sitting = {.start_us = g_get_monotonic_time()};
    g_auto(options) given = {0};
    struct hr_error error;
    if (!parse_options(&argc, &argv, &given, &error))
        return hr_complain("%s", error.message);
    g_autofree char *runtime = hr_runtime_path("lib/libheadroom.so", &error);
    g_autoptr(GPtrArray) table = runtime ? hr_load_candidates(given.files, &error) : NULL;
    g_auto(hr_subject) subject = {0};
    g_autofree char *input = NULL;
    if (!table || (given.insisted && !hr_insist_on_candidates(table, given.insisted, &error)) ||
        !hr_subject_init(&subject, (const char *const *)argv, &given.layouts, &error) ||
        !hr_claim_tuning_folder(given.folder, &subject, given.check, &input, &error))
        return hr_complain("%s", error.message);
    sitting.subject = &subject;
    sitting.folder = given.folder;
    sitting.input = input;
    sitting.check = given.check;
    sitting.budget_s = given.budget_s;
    bool ended_well = tune(&sitting, &subject, table, &given.output, &error);
    g_strfreev(sitting.checked_files);
    return ended_well ? HR_EXIT_OK : hr_complain("%s", error.message);
}
