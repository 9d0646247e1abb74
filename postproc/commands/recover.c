#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/launch/closing.h"
#include "postproc/launch/ledger.h"
#include "postproc/store/load.h"
#include "postproc/store/recovery.h"
#include "postproc/util/words.h"

#include <stdio.h>

struct options {
    char *output;
    gboolean finish, prints_path, quiet;
};

static void describe_ending(GString *line, const struct hr_profile *profile) {
    size_t complete = 0, ranks = (size_t)profile->run.rows->ranks;
    const struct hr_rank *cause = NULL;
    HR_EACH(rank, profile, ranks) {
        complete += rank->complete != 0;
        /* The launcher sends SIGTERM to the others because one rank has failed. */
        if (!rank->complete && rank->ending[0] && (!cause || strcmp(cause->ending, "SIGTERM") == 0))
            cause = rank;
    }
    g_string_append(line, complete == ranks ? "complete" : "incomplete");
    if (cause)
        g_string_append_printf(line, "; rank %d ended with %s", cause->rank, cause->ending);
    if (profile->ranks.count < ranks)
        g_string_append_printf(line, "; %zu of %zu ranks missing", ranks - profile->ranks.count,
                               ranks);
}

static void print_outcome(const struct hr_recovery *recovery) {
    g_autoptr(GString) text = g_string_new(NULL), line = g_string_new(NULL);
    if (recovery->already_written) {
        g_string_printf(text, "The job had already written %s; removed its spool",
                        recovery->written);
    } else {
        g_string_printf(text, "Wrote %s (", recovery->written);
        describe_ending(text, &recovery->profile);
        g_string_append(text, recovery->running ? "; the job is still running)" : ")");
        if (strcmp(recovery->wanted, recovery->written) != 0)
            g_string_append_printf(text, ", because %s was taken", recovery->wanted);
    }
    hr_append_printable(line, text->str);
    puts(line->str);
}

static int recover(const char *folder, const struct options *options) {
    struct hr_recovery recovery;
    struct hr_error error;
    bool done =
        hr_recover_spool(folder, options->output, options->finish ? HR_JOB_ENDED : HR_JOB_UNKNOWN,
                         &recovery, &error);
    if (done && !options->finish && !recovery.running)
        hr_ledger_remove_abandoned(folder);
    if (done && !options->quiet)
        (options->finish ? hr_print_closing_lines : print_outcome)(&recovery);
    if (done && options->prints_path)
        fputs(recovery.written, stdout);
    hr_profile_free(&recovery.profile);
    return done ? HR_EXIT_OK : hr_complain("%s", error.message);
}

/* Succeeds for a sound profile, so that a job script can call `recover` whatever happened. */
static int explain_no_spool(const char *path, const struct options *options) {
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return hr_complain("nothing to recover: there is neither %s nor a folder %s.spool-*", path,
                           path);
    struct hr_profile profile = {0};
    struct hr_error error;
    bool sound = hr_load_small_tables(path, &profile, &error);
    hr_profile_free(&profile);
    if (!sound)
        return hr_complain("nothing to recover: %s, and it has no spool", error.message);
    if (!options->quiet)
        hr_complain("nothing to recover: %s is already a profile", path);
    return HR_EXIT_OK;
}

static int recover_all(const char *path, const struct options *options) {
    g_autoptr(GPtrArray) spools = hr_find_spools(path);
    int status = spools->len ? HR_EXIT_OK : explain_no_spool(path, options);
    for (guint i = 0; i < spools->len; i++)
        status |= recover(spools->pdata[i], options);
    return status;
}

int hr_command_recover(int argc, char **argv) {
    struct options options = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
         "Write the profile here instead; for a running job, a copy of what it has saved", "OUT"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options.quiet, "Print only errors", NULL},
        {"finish", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &options.finish,
         "For the runtime, as the last step of a job", NULL},
        {"print-path", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &options.prints_path,
         "For the runtime, which may have to remove the profile again", NULL},
        {0}};
    const struct hr_command_help help = {
        "FILE|SPOOL_FOLDER...", "Finish the profile of a job that was killed.",
        "FILE is the name that the profile should have had. The job left its data in a folder\n"
        "FILE.spool-*, which is removed once the profile is written.",
        entries, false};
    struct hr_error error;
    int status = HR_EXIT_OK;
    if (!hr_parse_arguments(&help, &argc, &argv, NULL, &error))
        status = hr_complain("%s", error.message);
    else if (argc == 0)
        status = hr_complain("name the profile to recover; see `headroom recover --help`");
    else
        for (int i = 0; i < argc; i++)
            status |= recover_all(argv[i], &options);
    g_free(options.output);
    return status;
}
