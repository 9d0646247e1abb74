/* `headroom sweep`: its options, its folder and its progress. */
#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/launch/sweep/attempt.h"
#include "postproc/launch/sweep/logged.h"
#include "postproc/util/command_line.h"
#include "postproc/util/words.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { EXIT_RUNS_FAILED = 1, MAX_REPEATS = 1000 };

typedef struct options {
    char *threads, *ranks, *cores, *repeat, *timeout, *launcher, *folder;
    gboolean dry_run;
} options;

static void clear_options(struct options *given) {
    char *texts[] = {given->threads, given->ranks,    given->cores, given->repeat,
                     given->timeout, given->launcher, given->folder};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options, clear_options)

static bool parse_options(int *argc, char ***argv, struct options *given, struct hr_error *error) {
    const GOptionEntry entries[] = {
        {"threads", 't', 0, G_OPTION_ARG_FILENAME, &given->threads,
         "Threads in each rank, as in 1,2,4 or 1-8", "LIST"},
        {"ranks", 'n', 0, G_OPTION_ARG_FILENAME, &given->ranks, "Numbers of MPI ranks", "LIST"},
        {"cores", 0, 0, G_OPTION_ARG_FILENAME, &given->cores,
         "Run the layouts with this many threads in all", "N"},
        {"repeat", 'r', 0, G_OPTION_ARG_FILENAME, &given->repeat,
         "Runs of each layout, in turns (default: 1)", "N"},
        {"launcher", 0, 0, G_OPTION_ARG_FILENAME, &given->launcher,
         "srun, mpirun, none, or your own words with {ranks}", "WORDS"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &given->timeout,
         "Stop a run after this long, and count it as failed", "SECONDS"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &given->dry_run,
         "Print the commands that are still to run", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given->folder, "Folder for profiles and logs",
         "DIR"},
        {0}};
    const struct hr_command_help help = {
        "-o DIR [--] COMMAND...", "Profile a command at several numbers of threads and ranks.",
        "{ranks}, {threads} and {cores} in the command stand for each run's counts, also as in\n"
        "{cores*1e3} or {4096/ranks}. The same command line resumes a sweep that was interrupted.\n"
        "The exit status is 1 if a run failed. Read the results with `headroom scaling DIR`.",
        entries, true};
    if (!hr_parse_arguments(&help, argc, argv, NULL, error))
        return false;
    if (!given->threads && !given->ranks && !given->cores)
        return hr_fail(error, "say what to sweep with --threads, --ranks or --cores");
    if (!given->folder || !*given->folder)
        return hr_fail(error, "name a folder for the profiles with -o");
    return *argc > 0 || hr_fail(error, "name a command; see `headroom sweep --help`");
}

/* A folder holds the runs of one command, made by one sweep at a time. The lock lasts until the
 * process ends; a file system without locks goes without. */
static bool claim_folder(const char *folder, char **command, struct hr_error *error) {
    g_autofree char *path = g_build_filename(folder, "sweep-command.txt", NULL);
    int file = g_mkdir_with_parents(folder, 0777)
                   ? -1
                   : open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0)
        return hr_fail(error, "cannot write in %s: %s", folder, g_strerror(errno));
    if (flock(file, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return hr_fail(error, "another sweep is running in %s", folder);

    g_autofree char *quoted = hr_quote_command(command);
    g_autofree char *earlier = NULL;
    g_file_get_contents(path, &earlier, NULL, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    bool has_profiles = false;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        has_profiles = has_profiles || g_str_has_suffix(name, ".h5");
    if (has_profiles && earlier && *earlier && strcmp(g_strchomp(earlier), quoted) != 0)
        return hr_fail(error, "%s holds a sweep of another command, %s; choose another folder",
                       folder, earlier);
    return (!ftruncate(file, 0) && dprintf(file, "%s\n", quoted) > 0) ||
           hr_fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

struct step {
    struct hr_job_layout layout;
    int repeat;
};

/* Every layout has its turn before any is repeated, so that a drift of the machine hits all alike.
 */
static GArray *steps_left(const struct hr_sweep *sweep, const GArray *layouts, int repeats) {
    GArray *steps = g_array_new(false, false, sizeof(struct step));
    for (int repeat = 1; repeat <= repeats; repeat++)
        for (guint i = 0; i < layouts->len; i++) {
            struct step step = {g_array_index(layouts, struct hr_job_layout, i), repeat};
            g_autofree char *profile = hr_attempt_path(sweep, step.layout, repeat, ".h5");
            if (!g_file_test(profile, G_FILE_TEST_EXISTS))
                g_array_append_val(steps, step);
        }
    return steps;
}

static bool take_step(const struct hr_sweep *sweep, struct step step, guint number, guint total) {
    fprintf(stderr, "[%u/%u] %s × %s%s, run %d: ", number, total,
            hr_show_count(step.layout.ranks, "rank").text,
            hr_show_count(step.layout.threads, "thread").text,
            hr_crowding_remark(&sweep->launcher, step.layout), step.repeat);
    double elapsed_s = 0;
    struct hr_error error;
    bool done = hr_attempt_run(sweep, step.layout, step.repeat, &elapsed_s, &error);
    g_autofree char *log = hr_attempt_path(sweep, step.layout, step.repeat, ".log");
    if (done || hr_interruption())
        hr_tell("%s", done ? hr_show(HR_KIND_SECONDS, elapsed_s).text : error.message);
    else
        hr_tell("failed: %s; see %s", error.message, log);
    return done;
}

static int take_steps(const struct hr_sweep *sweep, const GArray *steps, guint total,
                      bool is_weak) {
    guint kept = total - steps->len, failed = 0;
    if (kept)
        hr_tell("Keeping %s in %s.", hr_show_count(kept, "finished run").text, sweep->folder);
    hr_catch_interruptions();
    for (guint i = 0; i < steps->len && !hr_interruption(); i++)
        failed += !take_step(sweep, g_array_index(steps, struct step, i), kept + i + 1, total);
    if (hr_interruption()) {
        hr_tell("The same command resumes the sweep.");
        hr_die_if_interrupted();
    }
    if (failed)
        hr_tell("%u of %u runs failed. The same command tries those again.", failed, total);
    g_autofree char *folder = hr_quote_command((char *[]){(char *)sweep->folder, NULL});
    if (failed < total)
        hr_tell("Read the results with: headroom scaling %s%s%s", is_weak ? "--weak " : "",
                *sweep->folder == '-' ? "-- " : "", folder);
    return failed ? EXIT_RUNS_FAILED : HR_EXIT_OK;
}

static int print_steps(const struct hr_sweep *sweep, const GArray *steps) {
    for (guint i = 0; i < steps->len; i++) {
        struct step step = g_array_index(steps, struct step, i);
        g_autofree char *line = hr_attempt_describe(sweep, step.layout, step.repeat);
        puts(line);
    }
    return HR_EXIT_OK;
}

int hr_command_sweep(int argc, char **argv) {
    g_auto(options) given = {0};
    struct hr_error error;
    struct hr_sweep sweep = {0};
    int repeats = 1;
    if (!parse_options(&argc, &argv, &given, &error) ||
        (given.repeat && !hr_parse_count("--repeat", given.repeat, &repeats, &error)) ||
        (given.timeout && !hr_parse_count("--timeout", given.timeout, &sweep.timeout_s, &error)))
        return hr_complain("%s", error.message);
    if (repeats > MAX_REPEATS)
        return hr_complain("--repeat: at most %d", MAX_REPEATS);
    g_autoptr(GArray) layouts = hr_plan_layouts(given.ranks, given.threads, given.cores, &error);
    if (!layouts)
        return hr_complain("%s", error.message);

    sweep.command = (const char *const *)argv;
    sweep.folder = given.folder;
    sweep.sets_ranks = given.ranks || given.cores;
    int status;
    if (hr_launcher_choose(given.launcher, sweep.sets_ranks, sweep.command, &sweep.launcher,
                           &error) &&
        (given.dry_run || claim_folder(given.folder, argv, &error))) {
        g_autoptr(GArray) steps = steps_left(&sweep, layouts, repeats);
        status = given.dry_run ? print_steps(&sweep, steps)
                               : take_steps(&sweep, steps, layouts->len * repeats,
                                            hr_sizes_grow_with_cores(sweep.command, layouts));
    } else
        status = hr_complain("%s", error.message);
    hr_launcher_clear(&sweep.launcher);
    return status;
}
