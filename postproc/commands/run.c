#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/launch/ledger.h"
#include "postproc/launch/outcome.h"
#include "postproc/launch/preload.h"
#include "postproc/launch/setting.h"

#include <sys/stat.h>
#include <unistd.h>

#define HR_OPTION(name, default, help) G_GNUC_UNUSED static const char DEFAULT_##name[] = default;
#include "runtime/format/options.def"
#undef HR_OPTION

/* Each option sets a variable of the runtime. */
static const struct {
    const char *variable, *option;
    char letter;
    const char *help, *value;
} settings[] = {
    {"HEADROOM_OUTPUT", "output", 'o', "The profile's name, with patterns such as %e and %j",
     "FILE"},
    {"HEADROOM_NAME", "name", 0, "Your name for the run", "NAME"},
    {"HEADROOM_COMMENT", "comment", 0, "Your comment on the run", "TEXT"},
    {"HEADROOM_COUNTERS", "counters", 0, "PAPI events, separated by commas, or none", "LIST"},
    {"HEADROOM_SAMPLE_RATE", "sample-rate", 0, "Samples for each second of CPU time, or auto", "N"},
    {"HEADROOM_USER_CODE", "user-code", 0, "Libraries to count as user code", "PATTERNS"},
};
enum { SETTING_COUNT = G_N_ELEMENTS(settings) };

static bool parse_options(int *argc, char ***argv, char ***environment, struct hr_error *error) {
    char *values[SETTING_COUNT] = {0};
    gboolean quiet = FALSE;
    GOptionEntry entries[SETTING_COUNT + 2] = {[SETTING_COUNT] = {"quiet", 'q', 0,
                                                                  G_OPTION_ARG_NONE, &quiet,
                                                                  "Omit the closing lines", NULL}};
    for (int i = 0; i < SETTING_COUNT; i++)
        entries[i] = (GOptionEntry){settings[i].option,    settings[i].letter, 0,
                                    G_OPTION_ARG_FILENAME, &values[i],         settings[i].help,
                                    settings[i].value};
    const struct hr_command_help help = {
        "[--] COMMAND...", "Run a command and profile it.",
        "It works outside and inside a launcher, and ends with the command's own status:\n"
        "  headroom run -o app.h5 -- mpirun -n 4 ./app\n"
        "  srun headroom run -o app.h5 -- ./app",
        entries, true};
    bool parsed = hr_parse_arguments(&help, argc, argv, NULL, error);
    for (int i = 0; i < SETTING_COUNT; i++) {
        if (values[i])
            *environment = g_environ_setenv(*environment, settings[i].variable, values[i], TRUE);
        g_free(values[i]);
    }
    if (quiet)
        *environment = g_environ_setenv(*environment, "HEADROOM_QUIET", "yes", TRUE);
    return parsed && (*argc > 0 || hr_fail(error, "name a command; see `headroom run --help`"));
}

/* Returns only if the command cannot start. One task speaks for all. */
static int become_command(struct hr_launch *launch, char **environment, bool is_first_task) {
    if (is_first_task)
        hr_explain_obstacle(launch->command[0]);
    launch->child = hr_child_exec(launch->command, environment, NULL);
    if (is_first_task)
        hr_clean_up_after_run(launch);
    else
        hr_complain("cannot run %s: %s", launch->command[0], g_strerror(launch->child.exec_errno));
    return launch->child.exit_status;
}

static int supervise_command(struct hr_launch *launch, char ***environment) {
    g_auto(GStrv) command = hr_forward_to_ranks(launch->command, environment);
    /* Other nodes can reach the ledger only there. */
    if (!strchr(launch->pattern, '%'))
        hr_make_folder_of(launch->pattern);
    struct hr_ledger ledger = hr_ledger_open(launch->pattern);
    struct stat status;
    launch->ledger = ledger.path;
    if (ledger.path && fstat(ledger.descriptor, &status) == 0)
        launch->started = status.st_ctim;
    struct hr_error error;
    bool ran = hr_child_run(command, *environment, ledger.path, &launch->child, &error);
    if (ran)
        hr_clean_up_after_run(launch);
    hr_ledger_remove(&ledger);
    return ran ? hr_child_mirror(&launch->child) : hr_complain("%s", error.message);
}

int hr_command_run(int argc, char **argv) {
    g_auto(GStrv) environment = g_get_environ();
    struct hr_error error;
    if (!parse_options(&argc, &argv, &environment, &error) || !hr_add_preload(&environment, &error))
        return hr_complain("%s", error.message);
    g_autofree char *pattern =
        hr_output_pattern(g_environ_getenv(environment, "HEADROOM_OUTPUT"), DEFAULT_OUTPUT);
    environment = g_environ_setenv(environment, "HEADROOM_OUTPUT", pattern, TRUE);
    struct hr_launch launch = {
        .command = argv,
        .pattern = pattern,
        .quiet = hr_setting_is_on(g_environ_getenv(environment, "HEADROOM_QUIET")),
        .disabled = hr_setting_is_on(g_environ_getenv(environment, "HEADROOM_DISABLE"))};
    const char *task = hr_task_number();
    return task ? become_command(&launch, environment, strcmp(task, "0") == 0)
                : supervise_command(&launch, &environment);
}
