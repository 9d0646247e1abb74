#include "postproc/launch/sweep/attempt.h"

#include "postproc/analysis/run/run.h"
#include "postproc/launch/sweep/logged.h"
#include "postproc/store/failure.h"
#include "postproc/util/command_line.h"
#include "runtime/format/spool.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { GRACE_S = 30 };

char *hr_attempt_path(const struct hr_sweep *sweep, struct hr_job_layout layout, int repeat,
                      const char *ending) {
    g_autofree char *name =
        g_strdup_printf("ranks%d-threads%d-run%d%s", layout.ranks, layout.threads, repeat, ending);
    return g_build_filename(sweep->folder, name, NULL);
}

static char *scratch_folder(const struct hr_sweep *sweep, struct hr_job_layout layout, int repeat) {
    g_autofree char *name =
        g_strdup_printf(".ranks%d-threads%d-run%d", layout.ranks, layout.threads, repeat);
    g_autofree char *folder = g_canonicalize_filename(sweep->folder, NULL);
    return g_build_filename(folder, name, NULL);
}

/* `headroom run` goes inside the launcher, so that no variable has to be forwarded to the ranks. */
static GStrv full_command(const struct hr_sweep *sweep, struct hr_job_layout layout, int repeat) {
    g_autofree char *scratch = scratch_folder(sweep, layout, repeat);
    GString *output = g_string_new(scratch);
    g_string_replace(output, "%", "%%", 0);
    g_string_append(output, "/profile.h5");
    char *self = g_file_read_link("/proc/self/exe", NULL);

    GPtrArray *words = g_ptr_array_new();
    hr_launcher_append(&sweep->launcher, layout, words);
    g_ptr_array_add(words, self ? self : g_strdup("headroom"));
    g_ptr_array_add(words, g_strdup("run"));
    g_ptr_array_add(words, g_strdup("--quiet")); /* It would give the name in the hidden folder. */
    g_ptr_array_add(words, g_strdup("-o"));
    g_ptr_array_add(words, g_string_free(output, false));
    g_ptr_array_add(words, g_strdup("--"));
    hr_append_filled(words, sweep->command, layout);
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
}

char *hr_attempt_describe(const struct hr_sweep *sweep, struct hr_job_layout layout, int repeat) {
    g_auto(GStrv) command = full_command(sweep, layout, repeat);
    g_autofree char *quoted = hr_printable_command(command);
    return g_strdup_printf("OMP_NUM_THREADS=%d %s", layout.threads, quoted);
}

/* The paths of what Headroom has left in a scratch folder with this ending. */
static GPtrArray *left_in(const char *scratch, const char *ending) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(scratch, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ending))
            g_ptr_array_add(paths, g_build_filename(scratch, name, NULL));
    return paths;
}

static void remove_scratch(const char *scratch) {
    g_autoptr(GPtrArray) paths = left_in(scratch, "");
    for (guint i = 0; i < paths->len; i++)
        if (unlink(paths->pdata[i]))
            hr_spool_remove(paths->pdata[i]);
    rmdir(scratch);
}

static bool keep_profile(const struct hr_sweep *sweep, struct hr_job_layout layout,
                         const char *scratch, const char *finished, double *elapsed_s,
                         struct hr_error *error) {
    g_autoptr(GPtrArray) profiles = left_in(scratch, ".h5");
    if (!profiles->len)
        return hr_fail(error, "it left no profile");
    if (profiles->len > 1)
        return hr_fail(error, "it ran as %u separate programs%s", profiles->len,
                       layout.ranks > 1 ? ": does it use MPI, and does the launcher match its MPI "
                                          "library (see srun --mpi=list)?"
                                        : ", and a sweep can time only one");
    g_autoptr(hr_run_model) run = hr_run_load(profiles->pdata[0], HR_READ_ALL, error);
    if (!run)
        return false;
    if (sweep->sets_ranks && run->info->ranks != layout.ranks)
        return hr_fail(error, "the program had %d ranks, not %d", run->info->ranks, layout.ranks);
    if (!run->complete)
        return hr_fail(error, "the program did not reach its normal end");
    *elapsed_s = run->elapsed_s;
    return !rename(profiles->pdata[0], finished) ||
           hr_fail(error, "cannot write %s: %s", finished, g_strerror(errno));
}

static void record_failure(const struct hr_sweep *sweep, struct hr_job_layout layout,
                           const char *finished, int exit_status, struct hr_error *error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    hr_append_filled(words, sweep->command, layout);
    g_ptr_array_add(words, NULL);
    g_autofree char *command = hr_quote_command((char **)words->pdata);
    struct hr_failure failure = {.status =
                                     exit_status == 127 ? HR_FAILED_TO_BUILD : HR_FAILED_TO_RUN,
                                 .exit_status = exit_status,
                                 .command = command,
                                 .program = words->pdata[0],
                                 .reason = error->message};
    struct hr_error unwritten;
    if (!hr_failure_write(finished, &failure, &unwritten))
        hr_fail(error, "%s; %s", error->message, unwritten.message);
}

bool hr_attempt_run(const struct hr_sweep *sweep, struct hr_job_layout layout, int repeat,
                    double *elapsed_s, struct hr_error *error) {
    g_autofree char *scratch = scratch_folder(sweep, layout, repeat);
    g_autofree char *finished = hr_attempt_path(sweep, layout, repeat, ".h5");
    g_autofree char *log = hr_attempt_path(sweep, layout, repeat, ".log");
    g_auto(GStrv) command = full_command(sweep, layout, repeat);
    g_auto(GStrv) environment = hr_launcher_environment(&sweep->launcher, layout);
    hr_failure_remove_stale(finished, NULL);
    remove_scratch(scratch);
    if (g_mkdir_with_parents(scratch, 0777))
        return hr_fail(error, "cannot make %s: %s", scratch, g_strerror(errno));

    struct hr_logged run = {command, environment, log, .limit_s = sweep->timeout_s,
                            .grace_s = GRACE_S};
    int status = hr_run_logged(&run, error);
    /* A program that is told to stop may well do so in good order, with half of its work done. */
    if (hr_interruption())
        return hr_fail(error, "interrupted");
    if (status == 0 && keep_profile(sweep, layout, scratch, finished, elapsed_s, error)) {
        remove_scratch(scratch);
        return true;
    }
    /* What a failed run saved stays, for `headroom report` and `headroom recover`. */
    record_failure(sweep, layout, finished, status, error);
    return false;
}
