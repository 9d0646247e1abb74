#include "postproc/store/recovery.h"

#include "postproc/store/liveness.h"
#include "postproc/store/load.h"
#include "postproc/store/spooled.h"
#include "postproc/symbols/resolve.h"
#include "runtime/format/publish.h"
#include "runtime/format/spool.h"

#include <sys/stat.h>
#include <unistd.h>

static gint oldest_first(gconstpointer left, gconstpointer right) {
    struct stat a = {0}, b = {0};
    stat(*(char *const *)left, &a);
    stat(*(char *const *)right, &b);
    if (a.st_mtim.tv_sec != b.st_mtim.tv_sec)
        return a.st_mtim.tv_sec < b.st_mtim.tv_sec ? -1 : 1;
    return (int)(a.st_mtim.tv_nsec - b.st_mtim.tv_nsec);
}

/* In a folder such as /tmp, anyone could have planted a spool under the user's name for a file. */
static bool is_trusted_folder(const char *parent, const char *path) {
    struct stat around, status;
    return stat(parent, &around) == 0 && lstat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           (status.st_uid == geteuid() || !(around.st_mode & S_ISVTX));
}

GPtrArray *hr_find_spools(const char *path) {
    GPtrArray *spools = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *parent = g_path_get_dirname(path), *base = g_path_get_basename(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        if (strstr(base, HR_SPOOL_INFIX))
            g_ptr_array_add(spools, g_canonicalize_filename(path, NULL));
        return spools;
    }
    g_autofree char *start = g_strconcat(base, HR_SPOOL_INFIX, NULL);
    g_autofree char *beside = g_strndup(path, strlen(path) - MIN(strlen(base), strlen(path)));
    g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!strstr(name, HR_SPOOL_INFIX))
            continue;
        g_autofree char *folder = g_strconcat(beside, name, NULL);
        char profile[NAME_MAX + 1];
        bool matches = g_str_has_prefix(name, start) ||
                       (hr_spool_profile_name(folder, profile) && strcmp(profile, base) == 0);
        if (matches && is_trusted_folder(parent, folder))
            g_ptr_array_add(spools, g_steal_pointer(&folder));
    }
    g_ptr_array_sort(spools, oldest_first);
    return spools;
}

char *hr_beside_spool(const char *folder, const char *name) {
    const char *slash = strrchr(folder, '/');
    return g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - folder) : 0, folder, name);
}

char *hr_spool_output(const char *folder) {
    char name[NAME_MAX + 1];
    if (hr_spool_profile_name(folder, name))
        return hr_beside_spool(folder, name);
    const char *infix = g_strrstr(folder, HR_SPOOL_INFIX);
    return infix ? g_strndup(folder, (gsize)(infix - folder)) : g_strconcat(folder, ".h5", NULL);
}

/* A kill between the last rename and the removal of the spool leaves both. Finds that profile. */
static bool find_written(const char *wanted, const struct hr_profile *spooled,
                         char name[PATH_MAX]) {
    enum { CLOCK_SLACK_S = 600 };
    struct stat status;
    bool found = false;
    for (unsigned number = 0;
         !found && hr_numbered_name(wanted, number, name) && stat(name, &status) == 0; number++) {
        struct hr_profile written = {0};
        struct hr_error ignored;
        found = (double)status.st_mtime > hr_last_saved(spooled) - CLOCK_SLACK_S &&
                hr_load_small_tables(name, &written, &ignored) && hr_supersedes(&written, spooled);
        hr_profile_free(&written);
    }
    return found;
}

static bool read_anew(const char *folder, struct hr_recovery *recovery, struct hr_error *error) {
    hr_profile_free(&recovery->profile);
    hr_clear_streamed(recovery->streamed);
    return hr_load_spool(folder, &recovery->profile, recovery->streamed, error);
}

/* Ranks on this host get a moment to die, since a launcher may end before they do. */
static bool outlast_local_ranks(const char *folder, int patience_s, struct hr_recovery *recovery,
                                struct hr_error *error) {
    enum { STEPS_IN_A_SECOND = 50 };
    const struct hr_profile *profile = &recovery->profile;
    int step = 0;
    for (; step < patience_s * STEPS_IN_A_SECOND && hr_liveness(profile) == HR_RUNNING; step++)
        g_usleep(G_USEC_PER_SEC / STEPS_IN_A_SECOND);
    return step == 0 || read_anew(folder, recovery, error);
}

/* A job on other hosts shows that it lives by its heartbeat or, in earlier releases, by saving. */
static bool watch_remote_ranks(const char *folder, struct hr_recovery *recovery,
                               struct hr_error *error) {
    struct hr_profile *profile = &recovery->profile;
    double saved = hr_last_saved(profile);
    g_printerr("headroom: waiting up to %d s to see whether the job is still running\n",
               HR_SILENCE_S);
    bool beats = false;
    for (int waited_s = 0; waited_s < HR_SILENCE_S && !beats && hr_liveness(profile) != HR_ENDED;
         waited_s++) {
        g_usleep(G_USEC_PER_SEC);
        beats = hr_spool_last_beat(folder) != profile->heartbeat_unix_s;
    }
    if (!read_anew(folder, recovery, error))
        return false;
    recovery->running =
        (beats || hr_last_saved(profile) > saved) && hr_liveness(profile) != HR_ENDED;
    return true;
}

static bool learn_whether_running(const char *folder, enum hr_job_knowledge knowledge,
                                  struct hr_recovery *recovery, struct hr_error *error) {
    if (knowledge == HR_JOB_ENDED)
        return true;
    int patience_s = knowledge == HR_JOB_LAUNCHER_ENDED ? 5 : 1;
    bool known = outlast_local_ranks(folder, patience_s, recovery, error);
    enum hr_liveness liveness = known ? hr_liveness(&recovery->profile) : HR_ENDED;
    recovery->running = liveness == HR_RUNNING;
    if (liveness == HR_MAYBE_RUNNING && knowledge == HR_JOB_UNKNOWN)
        known = watch_remote_ranks(folder, recovery, error);
    if (!known && !g_file_test(folder, G_FILE_TEST_EXISTS))
        return hr_fail(error, "the job has just ended and written %s itself", recovery->wanted);
    return known;
}

/* A process that the kernel has killed for lack of memory cannot say so, but its launcher can. */
static void note_memory_kills(struct hr_profile *profile) {
    g_autofree char *text = NULL;
    const char *line =
        g_file_get_contents("/proc/vmstat", &text, NULL, NULL) ? strstr(text, "\noom_kill ") : NULL;
    int64_t kills = line ? g_ascii_strtoll(line + strlen("\noom_kill "), NULL, 10) : -1;
    const struct hr_rank *rank = profile->ranks.rows;
    HR_EACH(memory, profile, memory) {
        while (rank->rank != memory->rank)
            rank++;
        if (!rank->complete && memory->kills >= 0 && kills > memory->kills && hr_is_here(rank))
            memory->kill_seen_s = rank->total_s;
    }
}

static bool recover(const char *folder, const char *elsewhere, enum hr_job_knowledge knowledge,
                    struct hr_recovery *recovery, struct hr_error *error) {
    struct hr_profile *profile = &recovery->profile;
    g_autofree char *output = hr_spool_output(folder);
    g_strlcpy(recovery->wanted, elsewhere ? elsewhere : output, PATH_MAX);
    if (!read_anew(folder, recovery, error) ||
        !learn_whether_running(folder, knowledge, recovery, error))
        return false;
    if (recovery->running && !elsewhere)
        return hr_fail(error,
                       "the job that writes %s is still running. `headroom report` shows it as it "
                       "is now, and `headroom recover -o OTHER` saves a copy",
                       output);
    recovery->already_written =
        knowledge != HR_JOB_ENDED && !elsewhere && find_written(output, profile, recovery->written);
    if (!recovery->running) {
        hr_remove_drafts(output, profile);
        if (elsewhere)
            hr_remove_drafts(elsewhere, profile);
    }
    if (knowledge == HR_JOB_LAUNCHER_ENDED)
        note_memory_kills(profile);
    if (elsewhere)
        profile->run.rows->file_mode = 0;
    if (!recovery->already_written) {
        if (knowledge == HR_JOB_UNKNOWN)
            hr_resolve_symbols(profile);
        else
            hr_resolve_own_job(profile);
        if (!hr_write_streamed(recovery->wanted, profile, recovery->streamed, recovery->written,
                               error))
            return hr_fail(error,
                           "%s. The data is kept: `headroom recover -o OTHER %s` writes it "
                           "elsewhere",
                           error->message, folder);
    }
    if (!recovery->running)
        hr_spool_remove(folder);
    return true;
}

bool hr_recover_spool(const char *folder, const char *elsewhere, enum hr_job_knowledge knowledge,
                      struct hr_recovery *recovery, struct hr_error *error) {
    *recovery = (struct hr_recovery){0};
    bool done = recover(folder, elsewhere, knowledge, recovery, error);
    hr_clear_streamed(recovery->streamed);
    return done;
}
