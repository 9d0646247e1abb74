/* `headroom count`: alone, around a launcher, or as each task of one. */
#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/isa/isa.h"
#include "postproc/launch/count/gather.h"
#include "postproc/launch/count/launcher.h"
#include "postproc/launch/count/task.h"
#include "postproc/launch/preload.h"
#include "postproc/launch/setting.h"
#include "postproc/util/paths.h"
#include "runtime/format/hdf5/file.h"
#include "runtime/format/launchers.h"
#include "runtime/format/output_name.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

static const char DEFAULT_OUTPUT[] = "headroom-%e-%j-count.h5";

/* A launcher ends the other tasks when one fails, so that one first gives them time to finish. */
enum { PATIENCE_S = 10, PATIENCE_WITH_WRITER_S = 600, POLL_US = 50000 };

struct count {
    char **command;
    const char *pattern;
    bool quiet;
};

static int task_count(void) {
    const char *names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; hr_task_number() && i < G_N_ELEMENTS(names); i++)
        if (g_getenv(names[i]))
            return MAX((int)g_ascii_strtoll(g_getenv(names[i]), NULL, 10), 1);
    return 1;
}

static int own_task(void) {
    return hr_task_number() ? (int)g_ascii_strtoll(hr_task_number(), NULL, 10) : 0;
}

static bool write_profile(const struct count *count, const char *folder, struct hr_error *error) {
    struct hr_profile profile = {0};
    char wanted[PATH_MAX], written[PATH_MAX];
    bool done = hr_gather_counts(folder, &profile, error) &&
                (hr_output_name(count->pattern, hr_file_name(profile.ranks.rows->program),
                                profile.ranks.rows->pid, wanted) ||
                 hr_fail(error, "the profile's name is too long"));
    if (done) {
        profile.run.rows->output = wanted;
        hr_make_folder_of(wanted);
        done = hr_file_write(wanted, &profile, written, error);
    }
    if (done && !count->quiet)
        hr_complain("counted %s on %zu of %d rank%s%s. See `headroom report %s`",
                    hr_file_name(profile.ranks.rows->program), profile.ranks.count,
                    profile.run.rows->ranks, profile.run.rows->ranks == 1 ? "" : "s",
                    strcmp(wanted, written) ? ", under another name since that one was taken" : "",
                    written);
    hr_profile_free(&profile);
    return done;
}

/* Writes the profile and removes the folder. Returns the exit status, unless it dies as the
 * command did. */
static int finish(const struct count *count, const char *folder, const struct hr_child *child) {
    struct hr_error error;
    bool written = write_profile(count, folder, &error);
    hr_remove_folder(folder);
    return written ? hr_child_mirror(child) : hr_complain("no counts: %s", error.message);
}

/* Beside the profile, which all nodes can reach. The caller frees it. */
static char *run_folder(const struct count *count, const char *key) {
    char name[PATH_MAX] = "";
    hr_output_name(count->pattern, hr_file_name(count->command[0]), getpid(), name);
    hr_make_folder_of(name);
    g_autofree char *beside = g_path_get_dirname(name);
    return g_strdup_printf("%s/.headroom-count-%s", beside, key);
}

static int cannot_make(const char *folder) {
    const char *cause = g_strerror(errno);
    g_autofree char *beside = g_path_get_dirname(folder);
    return hr_complain("cannot write in %s: %s", beside, cause);
}

static bool run_launcher(const struct count *count, const char *folder, struct hr_child *child,
                         struct hr_error *error) {
    g_autofree char *self = hr_installed_path("bin/headroom");
    g_auto(GStrv) words = hr_prefix_programs(
        count->command, (const char *[]){self, "count", "--task-of", folder, "--", NULL});
    g_auto(GStrv) environment = g_get_environ();
    if (!words)
        return hr_fail(error,
                       "cannot find the program after %s. Check its name, or put `headroom "
                       "count` between the launcher and the program",
                       count->command[0]);
    return hr_child_run(words, environment, NULL, child, error);
}

static int count_whole_run(const struct count *count) {
    g_autofree char *folder = run_folder(count, "XXXXXX");
    if (!g_mkdtemp(folder))
        return cannot_make(folder);
    struct hr_child child;
    struct hr_error error;
    if (hr_starts_ranks(count->command[0])
            ? run_launcher(count, folder, &child, &error)
            : hr_task_run(folder, 0, 1, count->command, &child, &error))
        return finish(count, folder, &child);
    hr_remove_folder(folder);
    return hr_complain("%s", error.message);
}

/* Whether there is nothing left to wait for. */
static bool run_is_over(const char *folder, int tasks) {
    bool over = true;
    for (int i = 0; over && i < tasks; i++) {
        struct hr_task *task = hr_task_read(folder, (own_task() + i) % tasks);
        bool hopeless = task && *task->obstacle;
        over = task && task->ended;
        hr_task_free(task);
        if (hopeless)
            return true;
    }
    return over;
}

static bool another_task_runs(const char *folder, int tasks) {
    bool runs = false;
    for (int i = 1; !runs && i < tasks; i++) {
        struct hr_task *task = hr_task_read(folder, (own_task() + i) % tasks);
        runs = task && !task->ended;
        hr_task_free(task);
    }
    return runs;
}

/* A name that the tasks of one run agree on without talking. */
static char *shared_key(const struct count *count) {
    const char *space = g_getenv("PMIX_NAMESPACE"), *job = g_getenv("SLURM_JOB_ID");
    /* Under another launcher in a Slurm job, only the tasks on remote nodes are in a step. */
    const char *step = space || g_getenv("HYDI_CONTROL_FD") ? NULL : g_getenv("SLURM_STEP_ID");
    g_autofree char *identity = g_strdup_printf("%s %s.%s %s", space ? space : "", job ? job : "",
                                                step ? step : "", count->pattern);
    return g_strdup_printf("%016" PRIx64, hr_hash(HR_HASH_START, identity, strlen(identity)));
}

/* The last task to end writes the profile. It waits a while for tasks that have not started, which
 * may never run `headroom count`. */
static int count_among_peers(const struct count *count, int tasks) {
    g_autofree char *key = shared_key(count), *folder = run_folder(count, key);
    g_autofree char *claim = g_build_filename(folder, "writer", NULL);
    if (g_mkdir(folder, 0700) != 0 && errno != EEXIST)
        return cannot_make(folder);
    g_rmdir(claim); /* A run that was killed may have left it. */
    struct hr_child child;
    struct hr_error error;
    if (!hr_task_run(folder, own_task(), tasks, count->command, &child, &error))
        return hr_complain("%s", error.message);
    bool failed = child.exit_status != 0 || child.signal;
    gint64 start = g_get_monotonic_time();
    for (gint64 waited_s = 0;
         waited_s < PATIENCE_WITH_WRITER_S && g_file_test(folder, G_FILE_TEST_IS_DIR);
         waited_s = (g_get_monotonic_time() - start) / G_USEC_PER_SEC) {
        if ((waited_s >= PATIENCE_S || run_is_over(folder, tasks)) && g_mkdir(claim, 0700) == 0)
            return finish(count, folder, &child);
        if (!failed && another_task_runs(folder, tasks))
            break;
        g_usleep(POLL_US);
    }
    return hr_child_mirror(&child);
}

/* Valgrind wants the slash that launchers do without. */
static char *find_program(const char *name) {
    g_autofree char *found = g_find_program_in_path(name);
    if (found)
        return g_strdup(name);
    return hr_task_number() && !strchr(name, '/') && g_file_test(name, G_FILE_TEST_IS_EXECUTABLE)
               ? g_strconcat("./", name, NULL)
               : NULL;
}

int hr_command_count(int argc, char **argv) {
    g_autofree char *output = NULL, *parent_folder = NULL;
    gboolean quiet = FALSE;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The profile's name, with patterns such as %e and %j", "FILE"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Omit the closing line", NULL},
        {"task-of", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &parent_folder, "", NULL},
        {0}};
    const struct hr_command_help help = {
        "[--] COMMAND...", "Count calls, lines, iterations and flops exactly, in a slow run.",
        "The program runs under Valgrind, at least 20 times slower, so give it a small input:\n"
        "  headroom count -o count.h5 -- mpirun -n 4 ./app\n"
        "  srun headroom count -o count.h5 -- ./app",
        options, true};
    struct hr_error error;
    if (!hr_parse_arguments(&help, &argc, &argv, NULL, &error))
        return hr_complain("%s", error.message);
    if (argc == 0)
        return hr_complain("name a command; see `headroom count --help`");
    if (!hr_isa_has_decoder)
        return hr_complain("count must decode instructions, and this Headroom was %s",
                           HR_BUILT_WITHOUT_LOOPS);
    g_autofree char *valgrind = g_find_program_in_path("valgrind"),
                    *program = find_program(argv[0]);
    if (!valgrind)
        return hr_complain("count needs valgrind on the PATH (Debian: valgrind). For call counts "
                           "alone, build with -finstrument-functions and use `headroom run`");
    if (!program)
        return hr_complain("cannot run %s: no such program", argv[0]);
    argv[0] = program;
    struct hr_child child;
    if (parent_folder)
        return hr_task_run(parent_folder, own_task(), task_count(), argv, &child, &error)
                   ? hr_child_mirror(&child)
                   : hr_complain("%s", error.message);
    g_autofree char *pattern =
        hr_output_pattern(output ? output : g_getenv("HEADROOM_OUTPUT"), DEFAULT_OUTPUT);
    struct count count = {argv, pattern, quiet || hr_setting_is_on(g_getenv("HEADROOM_QUIET"))};
    return task_count() > 1 && !hr_starts_ranks(argv[0]) ? count_among_peers(&count, task_count())
                                                         : count_whole_run(&count);
}
