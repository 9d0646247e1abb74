/* `headroom jobs`. */
#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/survey/survey.h"
#include "postproc/util/dates.h"
#include "postproc/util/paths.h"
#include "postproc/views/jobs/notes.h"
#include "postproc/views/jobs/views.h"

#include <math.h>
#include <signal.h>

enum { USUAL_READERS = 8, MOST_READERS = 256, VIEW_ROWS = 30 };

static const struct view {
    const char *name;
    void (*add)(const struct hr_job_set *set, size_t rows, struct hr_document *document);
    const char *summary;
    const char *tables; /* Their keys, separated by spaces. */
} views[] = {
    {"overview", hr_jobs_overview, "The totals", "totals"},
    {"jobs", hr_jobs_ranking, "Every run, worst first", "jobs"},
    {"findings", hr_jobs_causes, "Sums by kind of finding", "findings"},
    {"users", hr_jobs_users, "Sums by user and by account", "users accounts"},
    {"programs", hr_jobs_programs, "Sums by program", "programs"},
    {"slurm", hr_jobs_slurm_jobs, "Sums by Slurm job, with an array as one", "slurm_jobs"},
    {"days", hr_jobs_days, "Sums by day", "days"},
    {"history", hr_jobs_history, "Each program's runs in time", "history"},
    {"outliers", hr_jobs_outliers, "Runs slower than their like, and nodes that are often late",
     "slow_runs late_nodes"},
    {"skipped", hr_jobs_skipped, "Files that were left out, and why", "skipped"},
};
enum { SUMMARY = G_N_ELEMENTS(views), ALL };

typedef struct {
    struct hr_output output;
    int view;
    struct hr_job_selection selection;
    struct hr_survey_options survey;
    char *index, *notes;
} options;

static void clear_options(options *chosen) {
    hr_output_clear(&chosen->output);
    g_strfreev(chosen->selection.users);
    g_strfreev(chosen->selection.accounts);
    g_strfreev(chosen->selection.programs);
    g_free(chosen->index);
    g_free(chosen->notes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options, clear_options)

static char *describe_views(void) {
    GString *text = g_string_new("Views:\n");
    g_string_append_printf(text, "  %-12s%s\n", "summary", "One screen: the default for text");
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        g_string_append_printf(text, "  %-12s%s\n", views[i].name, views[i].summary);
    g_string_append_printf(
        text, "  %-12s%s\n\n%s", "all", "All but the summary: the default for JSON and HTML",
        "A DATE is like 2026-03-01, \"1 March\", yesterday or 7d. NAMES are separated by commas,\n"
        "and may have * and ?.");
    return g_string_free(text, FALSE);
}

static bool choose_view(options *chosen, struct hr_error *error) {
    const struct hr_output *output = &chosen->output;
    const char *names[ALL + 2] = {[SUMMARY] = "summary", [ALL] = "all"};
    const char *usual = output->table                     ? "all"
                        : output->format->is_for_terminal ? "summary"
                        : output->format->has_one_table   ? "jobs"
                                                          : "all";
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        names[i] = views[i].name;
        if (hr_names_table(output, views[i].tables))
            usual = views[i].name;
    }
    if (output->format->needs)
        return hr_fail(error, "%s is a format of `headroom report`; choose text, json, csv or html",
                       output->format->name);
    chosen->view = hr_choose("view", output->view ? output->view : usual, names, error);
    return chosen->view >= 0;
}

/* "ada, bob" is the same as giving the option twice. */
static bool split_names(const char *option, char ***names, struct hr_error *error) {
    if (!*names)
        return true;
    g_autofree char *list = g_strjoinv(",", *names);
    g_strfreev(*names);
    *names = g_strsplit(list, ",", -1);
    size_t kept = 0;
    for (char **name = *names; *name; name++)
        if (*g_strstrip(*name))
            (*names)[kept++] = *name;
        else
            g_free(*name);
    (*names)[kept] = NULL;
    return kept > 0 || hr_fail(error, "%s needs a name", option);
}

/* Programs are known by their names, but get typed as they are run. */
static void drop_folders(char **programs) {
    for (char **program = programs; program && *program; program++) {
        const char *name = hr_file_name(*program);
        memmove(*program, name, strlen(name) + 1);
    }
}

static bool parse_period(const char *since, const char *until, struct hr_job_selection *selection,
                         struct hr_error *error) {
    double now_s = 1e-6 * (double)g_get_real_time();
    struct hr_period first = {NAN, NAN}, last = {NAN, NAN};
    if (since && !hr_parse_date(since, now_s, &first, error))
        return hr_fail(error, "--since: %s", error->message);
    if (until && !hr_parse_date(until, now_s, &last, error))
        return hr_fail(error, "--until: %s", error->message);
    selection->since_s = first.start_s;
    selection->until_s = last.end_s;
    return !(first.start_s >= last.end_s) || hr_fail(error, "--until must be later than --since");
}

static bool parse_options(int *argc, char ***argv, options *chosen, struct hr_error *error) {
    g_autofree char *since = NULL, *until = NULL, *details = describe_views();
    gboolean without_index = false;
    double limit_s = NAN;
    struct hr_job_selection *selection = &chosen->selection;
    struct hr_survey_options *survey = &chosen->survey;
    survey->readers = MIN((int)g_get_num_processors(), USUAL_READERS);
    const GOptionEntry entries[] = {
        {"since", 0, 0, G_OPTION_ARG_FILENAME, &since, "Only runs that ended then or later",
         "DATE"},
        {"until", 0, 0, G_OPTION_ARG_FILENAME, &until, "Only runs that ended then or earlier",
         "DATE"},
        {"user", 'u', 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->users, "Only these users",
         "NAMES"},
        {"account", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->accounts, "Only these accounts",
         "NAMES"},
        {"program", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->programs,
         "Only these programs, with their history", "NAMES"},
        {"notes", 0, 0, G_OPTION_ARG_FILENAME, &chosen->notes,
         "Also write a short note for each user, as DIR/USER.txt", "DIR"},
        {"index", 0, 0, G_OPTION_ARG_FILENAME, &chosen->index,
         "Keep the index here (default: ~/.cache/headroom/jobs.sqlite)", "FILE"},
        {"no-index", 0, 0, G_OPTION_ARG_NONE, &without_index, "Neither read nor write an index",
         NULL},
        {"readers", 0, 0, G_OPTION_ARG_INT, &survey->readers,
         "Read this many profiles at once (default: one for each CPU, up to 8)", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &limit_s,
         "CPU time for one profile (default: 20, and 1 for each MiB)", "SECONDS"},
        {0}};
    const struct hr_command_help help = {
        "DIR|FILE...", "Rank jobs by the core-hours that they lose, and sum those.", details,
        entries, false};
    if (!hr_parse_arguments(&help, argc, argv, &chosen->output, error) ||
        !choose_view(chosen, error) || !parse_period(since, until, selection, error) ||
        !split_names("--user", &selection->users, error) ||
        !split_names("--account", &selection->accounts, error) ||
        !split_names("--program", &selection->programs, error))
        return false;
    drop_folders(selection->programs);
    if (survey->readers < 1 || survey->readers > MOST_READERS)
        return hr_fail(error, "--readers must be from 1 to %d", MOST_READERS);
    if (limit_s < 0.01 || limit_s > 1e6)
        return hr_fail(error, "--timeout must be from 0.01 to 1000000 seconds");
    if (without_index && chosen->index)
        return hr_fail(error, "give --index or --no-index, not both");
    survey->index = chosen->index;
    survey->without_index = without_index;
    survey->limit_s = fmax(limit_s, 0);
    return *argc > 0 || hr_fail(error, "name a folder or profiles; see `headroom jobs --help`");
}

static bool write_views(const struct hr_job_set *set, const options *chosen,
                        struct hr_error *error) {
    g_autofree char *title = hr_jobs_title(&set->selection);
    g_autoptr(hr_document) document = hr_document_new("jobs", title);
    document->show_all = chosen->output.all;
    document->csv_table = "jobs";
    if (chosen->view == SUMMARY)
        hr_jobs_summary(set, document);
    for (int i = 0; i < SUMMARY; i++)
        if (chosen->view == i || chosen->view == ALL) {
            document->view = views[i].name;
            views[i].add(set, VIEW_ROWS, document);
        }
    bool lists_omissions = chosen->view == SUMMARY || hr_find_section(document, "skipped");
    if (set->omitted->len > 0 && (!lists_omissions || chosen->output.format->has_one_table) &&
        !hr_names_table(&chosen->output, "skipped") && g_strcmp0(chosen->output.view, "skipped"))
        hr_complain("%s left out (--view skipped)", hr_show_count(set->omitted->len, "file").text);
    return hr_output_write(&chosen->output, document, error);
}

int hr_command_jobs(int argc, char **argv) {
    g_auto(options) chosen = {0};
    struct hr_error error;
    if (!parse_options(&argc, &argv, &chosen, &error))
        return hr_complain("%s", error.message);
    signal(SIGXFSZ, SIG_IGN); /* The index may meet a limit that the output does not. */
    g_autoptr(hr_job_set) set = hr_job_set_new(chosen.selection);
    if (!hr_survey(argv, &chosen.survey, set, &error))
        return hr_complain("%s", error.message);
    hr_rank_jobs(set);
    size_t notes = 0;
    if (!write_views(set, &chosen, &error) ||
        (chosen.notes && !hr_write_notes(set, chosen.notes, &notes, &error)))
        return hr_complain("%s", error.message);
    if (chosen.notes)
        hr_tell("Wrote %s in %s", hr_show_count(notes, "note").text, chosen.notes);
    return HR_EXIT_OK;
}
