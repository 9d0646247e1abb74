#include "postproc/launch/outcome.h"

#include "postproc/launch/closing.h"
#include "postproc/launch/ledger.h"
#include "postproc/launch/preload.h"
#include "postproc/launch/setting.h"
#include "postproc/store/failure.h"
#include "postproc/store/recovery.h"
#include "postproc/util/command_line.h"
#include "postproc/util/complain.h"
#include "runtime/format/output_name.h"
#include "runtime/format/publish.h"
#include "runtime/format/spool.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

bool hr_explain_obstacle(const char *program) {
    const char *obstacle = hr_preload_obstacle(program);
    if (obstacle)
        hr_complain("no profile: %s %s, so the loader cannot preload Headroom into it", program,
                    obstacle);
    return obstacle != NULL;
}

static void explain_no_profile(const struct hr_launch *launch, const char *output) {
    g_autofree char *folder = g_path_get_dirname(output);
    if (launch->disabled) {
        hr_complain("no profile: HEADROOM_DISABLE is set");
        return;
    }
    /* Behind a launcher or `env`, the program is one of the later words. */
    for (char **word = launch->command; *word; word++)
        if (hr_explain_obstacle(*word))
            return;
    g_autoptr(GPtrArray) failures = hr_ledger_texts(launch->ledger, 'F');
    if (access(folder, W_OK) != 0 && errno != ENOENT)
        hr_complain("no profile: cannot write in %s: %s", folder, g_strerror(errno));
    else if (failures->len)
        hr_complain("no profile: %s", (const char *)failures->pdata[0]);
    else if (launch->child.exit_status != 0)
        hr_complain("no profile: %s ended before any program was measured", launch->command[0]);
    else
        hr_complain("no profile: only a shell or launcher ran, or programs under it that use "
                    "neither MPI nor OpenMP. To profile such a program, put `headroom run --` "
                    "directly before it");
}

/* The name that the runtime gave the profile, which is the newest of those it can have had. */
static char *find_new_profile(const char *output, struct timespec since) {
    char *found = NULL, name[PATH_MAX];
    struct stat status;
    for (unsigned number = 0; hr_numbered_name(output, number, name) && stat(name, &status) == 0;
         number++) {
        struct timespec changed = status.st_ctim;
        if (changed.tv_sec > since.tv_sec ||
            (changed.tv_sec == since.tv_sec && changed.tv_nsec >= since.tv_nsec)) {
            g_free(found);
            found = g_strdup(name);
            since = changed;
        }
    }
    return found;
}

/* The name that a spool's profile was to have, even once the spool is gone. */
static char *wanted_output(const struct hr_launch *launch, const char *folder) {
    g_autoptr(GPtrArray) named = hr_ledger_texts(launch->ledger, 'N');
    g_autofree char *start = g_strconcat(folder, "/", NULL);
    for (guint i = named->len; i-- > 0;)
        if (g_str_has_prefix(named->pdata[i], start))
            return hr_beside_spool(folder, (const char *)named->pdata[i] + strlen(start));
    return hr_spool_output(folder);
}

/* Returns the name of the spool's profile, or NULL. */
static char *finish_spool(const struct hr_launch *launch, const char *folder) {
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_autofree char *output = wanted_output(launch, folder);
        return find_new_profile(output, launch->started);
    }
    struct hr_recovery recovery;
    struct hr_error error;
    bool done = hr_recover_spool(folder, NULL, HR_JOB_LAUNCHER_ENDED, &recovery, &error);
    if (!done)
        hr_complain("%s", error.message);
    else if (!launch->quiet && !recovery.already_written)
        hr_print_closing_lines(&recovery);
    hr_profile_free(&recovery.profile);
    return done ? g_strdup(recovery.written) : NULL;
}

/* A process that uses neither MPI nor OpenMP was only the launcher of any that do. */
static GPtrArray *wanted_spools(const char *ledger) {
    g_autoptr(GPtrArray) parallel = hr_ledger_texts(ledger, 'P');
    g_autoptr(GPtrArray) tentative = hr_ledger_texts(ledger, 'T');
    if (parallel->len == 0)
        return g_steal_pointer(&tentative);
    for (guint i = 0; i < tentative->len; i++)
        if (!g_ptr_array_find_with_equal_func(parallel, tentative->pdata[i], g_str_equal, NULL))
            hr_spool_remove(tentative->pdata[i]);
    return g_steal_pointer(&parallel);
}

static char *failure_reason(const struct hr_launch *launch) {
    const struct hr_child *child = &launch->child;
    if (child->exec_errno)
        return g_strdup_printf("cannot run %s: %s", launch->command[0],
                               g_strerror(child->exec_errno));
    return child->signal ? g_strdup_printf("killed by signal %d (%s)", child->signal,
                                           g_strsignal(child->signal))
                         : g_strdup_printf("exit status %d", child->exit_status);
}

static void record_failure(const struct hr_launch *launch, const char *output,
                           const char *written) {
    int status = launch->child.exit_status;
    /* A launcher has a status of its own for a program that it cannot find. */
    const char *program = *hr_skip_launcher(launch->command);
    bool missing =
        status == 127 || (!written && strchr(program, '/') && access(program, F_OK) != 0);
    struct hr_failure failure = {.status =
                                     g_strdup(missing ? HR_FAILED_TO_BUILD : HR_FAILED_TO_RUN),
                                 .exit_status = status,
                                 .command = hr_quote_command(launch->command),
                                 .program = g_strdup(launch->command[0]),
                                 .reason = failure_reason(launch),
                                 .profile = written ? g_path_get_basename(written) : NULL};
    if (launch->child.exec_errno)
        hr_complain("%s", failure.reason);
    hr_make_folder_of(output);
    struct hr_error ignored; /* The user has heard already if nothing can be written there. */
    hr_failure_write(output, &failure, &ignored);
    hr_failure_clear(&failure);
}

static char *expected_output(const struct hr_launch *launch) {
    g_autofree char *program = g_path_get_basename(launch->command[0]);
    char name[PATH_MAX];
    return g_strdup(
        hr_output_name(launch->pattern, program, launch->child.pid, name) ? name : launch->pattern);
}

void hr_clean_up_after_run(const struct hr_launch *launch) {
    /* The status stays the program's, even if nobody reads our standard error any more. */
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(GPtrArray) spools = wanted_spools(launch->ledger);
    g_autofree char *written = NULL;
    for (guint i = 0; i < spools->len; i++) {
        g_free(written);
        written = finish_spool(launch, spools->pdata[i]);
    }
    g_autofree char *output = spools->len ? wanted_output(launch, spools->pdata[spools->len - 1])
                                          : expected_output(launch);
    if (spools->len == 0 && !launch->child.exec_errno) {
        written = find_new_profile(output, launch->started);
        if (!written)
            explain_no_profile(launch, output);
    }
    if (launch->child.exit_status != 0)
        record_failure(launch, output, written);
    else
        hr_failure_remove_stale(output, written);
}
