#include "postproc/launch/tune/runs.h"

#include "postproc/launch/sweep/logged.h"
#include "postproc/launch/tune/evidence.h"
#include "postproc/launch/tune/folder.h"
#include "postproc/launch/tune/journal.h"
#include "postproc/store/load.h"
#include "postproc/util/complain.h"
#include "postproc/util/words.h"
#include "runtime/format/spool.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GRACE_S = 3, TAIL_BYTES = 2048 };
static const double CHECK_LIMIT_FACTOR = 10, CHECK_LIMIT_SLACK_S = 10;
/* A second profile needs a first run with this much CPU time, and this share of the budget at most.
 */
static const double LEAST_CPU_S = 0.1, MOST_SPENT = 0.1;
#define FIRST "first"
#define BASELINE "baseline"

static double used_s(const struct hr_sitting *sitting) {
    return (double)(g_get_monotonic_time() - sitting->start_us) / G_USEC_PER_SEC;
}

static double left_s(void *context) {
    const struct hr_sitting *sitting = context;
    return sitting->is_broken || hr_interruption() ? -1 : sitting->budget_s - used_s(sitting);
}

/* Each choice keeps only its latest logs. A combination's name may be too long for a file. */
static char *log_path(const struct hr_sitting *sitting, const char *name, const char *ending) {
    g_autofree char *file = g_strdup_printf("%.200s.%s", name, ending);
    return g_build_filename(sitting->folder, "logs", file, NULL);
}

/* The last line with words in it, but for our own remark on the profile. The caller frees it. */
static char *last_line_of(const char *path) {
    char tail[TAIL_BYTES + 1] = "";
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool has_text = file >= 0 && !fstat(file, &status) &&
                    pread(file, tail, TAIL_BYTES, MAX(status.st_size - TAIL_BYTES, 0)) > 0;
    if (file >= 0)
        close(file);
    g_auto(GStrv) lines = g_strsplit(tail, "\n", -1);
    for (guint i = has_text ? g_strv_length(lines) : 0; i-- > 0;)
        if (g_regex_match_simple("^(?!headroom: no profile).*[a-zA-Z]", lines[i], G_REGEX_RAW, 0))
            return g_strdup(g_strstrip(lines[i]));
    return NULL;
}

/* The last line of a log usually has the cause. */
static void cite_logs(const struct hr_logged *run, struct hr_error *failure) {
    g_autofree char *complaint = run->errors ? last_line_of(run->errors) : NULL;
    g_autofree char *output = last_line_of(run->log);
    if (complaint || output)
        hr_fail(failure, "%s, after \"%.200s\"; see %s", failure->message,
                complaint ? complaint : output, complaint ? run->errors : run->log);
}

/* Slurm ends a job's steps before it signals the script. That is no failure of theirs. */
static void await_interruption(void) {
    for (int waits = g_getenv("SLURM_JOB_ID") ? 100 : 0; waits > 0 && !hr_interruption(); waits--)
        g_usleep(10000);
}

static enum hr_ending run_within_budget(struct hr_sitting *sitting, struct hr_logged *run,
                                        double limit_s, struct hr_error *failure) {
    double budget_s = left_s(sitting);
    if (budget_s <= 0)
        return HR_ABANDONED;
    run->limit_s = fmin(limit_s, budget_s);
    run->grace_s = GRACE_S;
    int status = hr_run_logged(run, failure);
    if (status != 0 && !run->timed_out)
        await_interruption();
    /* A program that is told to stop may well do so in good order, with half of its work done. */
    if (hr_interruption() || (run->timed_out && run->limit_s < limit_s))
        return HR_ABANDONED;
    if (status == 0)
        return HR_RAN;
    if (!run->timed_out)
        cite_logs(run, failure);
    return run->timed_out ? HR_CUT_OFF : HR_FAILED;
}

static void name_log(char ***environment, const char *variable, const struct hr_sitting *sitting,
                     const char *name, const char *ending) {
    g_autofree char *path = log_path(sitting, name, ending);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    *environment = g_environ_setenv(*environment, variable, absolute, true);
}

static enum hr_ending check_run(struct hr_sitting *sitting, hr_choice choice, const char *name,
                                bool *was_suspended, struct hr_error *failure) {
    g_auto(GStrv) environment = hr_environment_of(sitting->subject, choice);
    name_log(&environment, "TUNE_OUTPUT", sitting, name, "out");
    name_log(&environment, "TUNE_ERRORS", sitting, name, "err");
    name_log(&environment, "TUNE_REFERENCE", sitting, FIRST, "out");
    g_autofree char *output = log_path(sitting, name, "out");
    g_autofree char *log = log_path(sitting, name, "check");
    struct hr_logged run = {(char *[]){"/bin/sh", "-c", (char *)sitting->check, NULL}, environment,
                            log, .input = output};
    double limit_s =
        choice ? CHECK_LIMIT_FACTOR * sitting->check_s + CHECK_LIMIT_SLACK_S : INFINITY;
    enum hr_ending ending = run_within_budget(sitting, &run, limit_s, failure);
    *was_suspended |= run.was_suspended;
    if (!choice && !run.was_suspended)
        sitting->check_s = run.elapsed_s;
    return ending == HR_RAN || ending == HR_ABANDONED ? ending : HR_FAILED_CHECK;
}

static off_t size_of(const char *path) {
    struct stat status;
    return stat(path, &status) ? 0 : status.st_size;
}

static bool stopped_early(const struct hr_sitting *sitting, const struct hr_logged *run,
                          struct hr_error *failure) {
    g_autofree char *first = log_path(sitting, FIRST, "out");
    g_autofree char *baseline = log_path(sitting, BASELINE, "out");
    /* Other words, and no fewer, are for the user's check to judge. */
    if (sitting->check && size_of(run->log) >= size_of(baseline))
        return false;
    g_autofree char *ending = hr_missing_ending((struct hr_outputs){run->log, first, baseline});
    if (!ending)
        return false;
    hr_fail(failure,
            "it printed no line like the baseline's last, \"%.200s\", and seems to have "
            "stopped early",
            ending);
    cite_logs(run, failure);
    return true;
}

/* The check would pass on what an earlier run has left. */
static bool left_stale_file(const struct hr_sitting *sitting, char **written,
                            struct hr_error *failure) {
    for (char **file = sitting->checked_files; file && *file; file++)
        if (!g_strv_contains((const char *const *)written, *file))
            return !hr_fail(failure, "it did not write %s, as the baseline does", *file);
    return false;
}

/* The check also follows a candidate's run that failed, since it may tidy up for the next. */
static enum hr_ending judge_run(struct hr_sitting *sitting, struct hr_logged *run, hr_choice choice,
                                const char *name, double limit_s, struct hr_error *failure) {
    const char *check = sitting->check ? sitting->check : "";
    g_autoptr(GHashTable) stamps = hr_stamp_named_files(check);
    enum hr_ending ending = run_within_budget(sitting, run, limit_s, failure);
    g_auto(GStrv) written = hr_written_files(check, stamps);
    if (sitting->check && ending == HR_RAN)
        ending = check_run(sitting, choice, name, &run->was_suspended, failure);
    else if (sitting->check && choice && ending != HR_ABANDONED)
        check_run(sitting, choice, name, &run->was_suspended, &(struct hr_error){""});
    if (ending != HR_RAN)
        return ending;
    if (!choice) {
        g_strfreev(sitting->checked_files);
        sitting->checked_files = g_steal_pointer(&written);
        return HR_RAN;
    }
    return left_stale_file(sitting, written, failure) ? HR_FAILED_CHECK
           : stopped_early(sitting, run, failure)     ? HR_FAILED
                                                      : HR_RAN;
}

/* Finishes the line of progress that the caller has begun. */
static enum hr_ending run_and_check(struct hr_sitting *sitting, char **command, hr_choice choice,
                                    const char *name, double limit_s, double *seconds,
                                    struct hr_error *failure) {
    g_auto(GStrv) environment = hr_environment_of(sitting->subject, choice);
    g_autofree char *output = log_path(sitting, name, "out");
    g_autofree char *errors = log_path(sitting, name, "err");
    struct hr_logged run = {command, environment, output, errors, .input = sitting->input};
    enum hr_ending ending;
    do
        ending = judge_run(sitting, &run, choice, name, limit_s, failure);
    while (run.was_suspended && ending != HR_ABANDONED);
    if (ending == HR_RAN) {
        *seconds = run.elapsed_s;
        hr_tell("%s", hr_show(HR_KIND_SECONDS, *seconds).text);
    } else if (ending == HR_ABANDONED) {
        hr_tell("%s", hr_interruption() ? "interrupted" : "stopped at the end of the budget");
    } else {
        hr_tell("%s", ending == HR_CUT_OFF  ? "cut off"
                      : ending == HR_FAILED ? "failed"
                                            : "failed the check");
    }
    if (choice || ending == HR_RAN || ending == HR_ABANDONED)
        return ending;
    sitting->is_broken = true;
    hr_fail(&sitting->error, "%s with no setting changed%s: %s",
            ending == HR_FAILED_CHECK ? "the check fails" : "the command fails",
            g_str_equal(name, FIRST) ? "" : ", though it did not at first (finished runs are kept)",
            failure->message);
    return HR_ABANDONED;
}

static void begin_line(const struct hr_sitting *sitting, const char *what, const char *name) {
    g_autoptr(GString) shown = g_string_new("");
    hr_append_printable(shown, name);
    fprintf(stderr, "[%.0f/%.0f s] %s %s: ", used_s(sitting), sitting->budget_s, what, shown->str);
}

static void write_timing(struct hr_sitting *sitting, const struct hr_timing *timing) {
    g_autofree char *journal = g_build_filename(sitting->folder, HR_JOURNAL_NAME, NULL);
    sitting->is_broken |=
        !hr_journal_add(journal, sitting->subject->tried, timing, &sitting->error);
}

/* A failure is held against a candidate only once a later run has succeeded. The cause may be a
 * full disk, or a Slurm job past its limit, which refuses steps for a while before it is ended. */
static void keep_timing(void *context, const struct hr_timing *timing) {
    struct hr_sitting *sitting = context;
    if (timing->ending == HR_RAN)
        write_timing(sitting, timing);
    else
        sitting->doubted = g_slist_append(sitting->doubted, (void *)timing);
}

static void keep_doubted(struct hr_sitting *sitting) {
    for (const GSList *item = sitting->doubted; item; item = item->next)
        write_timing(sitting, item->data);
    g_clear_slist(&sitting->doubted, NULL);
}

static enum hr_ending run_choice(void *context, enum hr_stage stage, hr_choice choice,
                                 double limit_s, double *seconds, struct hr_error *failure) {
    static const char *const doing[HR_STAGE_COUNT] = {"warm up", "screen", "combine", "confirm"};
    struct hr_sitting *sitting = context;
    g_auto(GStrv) command = hr_command_of(sitting->subject, choice);
    g_autofree char *name = hr_choice_name(sitting->subject->tried, choice);
    begin_line(sitting, doing[stage], name);
    enum hr_ending ending =
        run_and_check(sitting, command, choice, name, limit_s, seconds, failure);
    if (ending == HR_RAN)
        keep_doubted(sitting);
    return ending;
}

void hr_end_sitting(struct hr_sitting *sitting, double run_s) {
    struct hr_error failure;
    if (sitting->doubted && left_s(sitting) >= run_s)
        run_choice(sitting, HR_CONFIRMING, 0, INFINITY, &run_s, &failure);
    if (!sitting->is_broken && !hr_interruption())
        keep_doubted(sitting);
    g_clear_slist(&sitting->doubted, NULL);
}

struct hr_runner hr_runner_of(struct hr_sitting *sitting) {
    return (struct hr_runner){run_choice, left_s, keep_timing, sitting};
}

/* `headroom run` before the baseline's command. */
static GStrv profiling_command(const struct hr_subject *subject, const char *scratch,
                               bool of_any_program) {
    g_autoptr(GString) output = g_string_new(scratch);
    g_string_replace(output, "%", "%%", 0);
    g_string_append(output, "/" HR_PROFILE_NAME);
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_auto(GStrv) command = hr_command_of(subject, 0);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, self ? self : "headroom", "run", "--quiet", "-o", output->str,
                            "--", NULL);
    if (of_any_program)
        g_strv_builder_add_many(words, "/bin/sh", "-c", "HEADROOM_RUN=any exec \"$@\"", "sh", NULL);
    g_strv_builder_addv(words, (const char **)command);
    return g_strv_builder_end(words);
}

/* Negative if it is no profile. */
static double cpu_s_in(const char *path) {
    struct hr_profile profile = {0};
    struct hr_error ignored;
    double cpu_s =
        g_str_has_suffix(path, ".h5") && hr_load_small_tables(path, &profile, &ignored) ? 0 : -1;
    for (size_t i = 0; cpu_s >= 0 && i < profile.threads.count; i++)
        cpu_s += fmax(profile.threads.rows[i].cpu_s, 0);
    hr_profile_free(&profile);
    return cpu_s;
}

/* A script may run several programs. The profile of the busiest moves to `kept`, unless that is
 * NULL, and the rest goes. */
static void empty_scratch(const char *scratch, const char *kept) {
    g_autoptr(GDir) folder = g_dir_open(scratch, 0, NULL);
    double most_s = -1;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(scratch, name, NULL);
        double cpu_s = kept ? cpu_s_in(path) : -1;
        if (kept && cpu_s > most_s && !rename(path, kept))
            most_s = cpu_s;
        else if (unlink(path))
            hr_spool_remove(path);
    }
    rmdir(scratch);
}

static bool make_profile(struct hr_sitting *sitting, bool of_any_program, double *run_s) {
    g_autofree char *folder = g_canonicalize_filename(sitting->folder, NULL);
    g_autofree char *scratch = g_build_filename(folder, ".first", NULL);
    g_autofree char *profile = g_build_filename(folder, HR_PROFILE_NAME, NULL);
    g_auto(GStrv) command = profiling_command(sitting->subject, scratch, of_any_program);
    empty_scratch(scratch, NULL);
    if (!of_any_program)
        unlink(profile); /* It would be another command's. */
    g_mkdir_with_parents(scratch, 0777);
    struct hr_error failure;
    begin_line(sitting, "profile", of_any_program ? "serial programs" : BASELINE);
    bool ran = run_and_check(sitting, command, 0, of_any_program ? BASELINE : FIRST, INFINITY,
                             run_s, &failure) == HR_RAN;
    empty_scratch(scratch, ran ? profile : NULL);
    return ran;
}

bool hr_make_first_run(struct hr_sitting *sitting) {
    g_autofree char *journal = g_build_filename(sitting->folder, HR_JOURNAL_NAME, NULL);
    double run_s = 0;
    bool ran = make_profile(sitting, false, &run_s);
    if (ran && !hr_journal_start(journal, run_s, sitting->check_s, &sitting->error))
        sitting->is_broken = true;
    return ran && !sitting->is_broken;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

bool hr_profile_serial_programs(struct hr_sitting *sitting) {
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    if (seconds_of(used.ru_utime) + seconds_of(used.ru_stime) < LEAST_CPU_S ||
        used_s(sitting) > MOST_SPENT * sitting->budget_s)
        return false;
    bool ran = make_profile(sitting, true, &(double){0});
    sitting->is_broken = false; /* If the command itself is at fault, the next run shows it. */
    return ran;
}

char *hr_line_lost_by(const struct hr_sitting *sitting, hr_choice choice) {
    g_autofree char *name = hr_choice_name(sitting->subject->tried, choice);
    g_autofree char *output = log_path(sitting, name, "out");
    g_autofree char *first = log_path(sitting, FIRST, "out");
    g_autofree char *baseline = log_path(sitting, BASELINE, "out");
    return size_of(output) ? hr_missing_line((struct hr_outputs){output, first, baseline}) : NULL;
}
