#include "postproc/launch/count/task.h"
#include "postproc/util/command_line.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

static const char GROUP[] = "task";

static const char *const valgrind_options[] = {
    "--command-line-only=yes", "--quiet", "--sigill-diagnostics=yes", "--vgdb=no",
    "--tool=callgrind", "--dump-instr=yes", "--dump-line=no", "--collect-jumps=yes",
    "--compress-pos=no", "--compress-strings=no", "--separate-recs=1", "--demangle=no",
    "--max-threads=2048",
    /* Or the instructions of a stub are added to the call that leads there. */
    "--skip-plt=no",
    /* Or the child of a fork counts again what its parent did. That needs the threads in one dump.
     */
    "--dump-before=fork",
    /* Valgrind runs one thread at a time, and one that spins must not keep that turn. */
    "--fair-sched=try",
    /* The program may be behind a script. MPI started without a launcher starts a daemon. */
    "--trace-children=yes", "--trace-children-skip=*/orted,*/prte,*/prted,*/ssh"};

static int compare_paths(gconstpointer a, gconstpointer b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *hr_files_in(const char *folder, const char *start) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, start))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

void hr_remove_folder(const char *folder) {
    g_autoptr(GPtrArray) paths = hr_files_in(folder, "");
    for (guint i = 0; i < paths->len; i++)
        if (g_unlink(paths->pdata[i]) != 0 && errno == EISDIR)
            hr_remove_folder(paths->pdata[i]);
    g_rmdir(folder);
}

static char *folder_of(const char *run_folder, int number) {
    return g_strdup_printf("%s/%d", run_folder, number);
}

/* Key files hold only UTF-8, and a path may be anything. */
static void set_text(GKeyFile *record, const char *key, const char *text) {
    g_autofree char *escaped = g_uri_escape_string(text, NULL, FALSE);
    g_key_file_set_value(record, GROUP, key, escaped);
}

static char *get_text(GKeyFile *record, const char *key) {
    g_autofree char *escaped = g_key_file_get_value(record, GROUP, key, NULL);
    char *text = g_uri_unescape_string(escaped, NULL);
    return text ? text : g_strdup("");
}

static bool save_record(GKeyFile *record, const char *folder, struct hr_error *error) {
    g_autofree char *path = g_build_filename(folder, GROUP, NULL);
    g_autoptr(GError) failure = NULL;
    return g_key_file_save_to_file(record, path, &failure) ||
           hr_fail(error, "%s", failure->message);
}

struct hr_task *hr_task_read(const char *run_folder, int number) {
    g_autofree char *folder = folder_of(run_folder, number);
    g_autofree char *path = g_build_filename(folder, GROUP, NULL);
    g_autoptr(GKeyFile) record = g_key_file_new();
    if (!g_key_file_load_from_file(record, path, G_KEY_FILE_NONE, NULL))
        return NULL;
    struct hr_task task = {.folder = g_steal_pointer(&folder),
                           .host = get_text(record, "host"),
                           .command = get_text(record, "command"),
                           .original = get_text(record, "original"),
                           .obstacle = get_text(record, "obstacle"),
                           .tasks = g_key_file_get_integer(record, GROUP, "tasks", NULL),
                           .exit_status = g_key_file_get_integer(record, GROUP, "status", NULL),
                           .signal = g_key_file_get_integer(record, GROUP, "signal", NULL),
                           .start_unix_s = g_key_file_get_double(record, GROUP, "start", NULL),
                           .total_s = g_key_file_get_double(record, GROUP, "total", NULL),
                           .ended = g_key_file_has_key(record, GROUP, "status", NULL)};
    return g_memdup2(&task, sizeof task);
}

void hr_task_free(struct hr_task *task) {
    if (!task)
        return;
    g_free(task->folder);
    g_free(task->host);
    g_free(task->command);
    g_free(task->original);
    g_free(task->obstacle);
    g_free(task);
}

static char *file_option(const char *option, const char *folder, const char *name) {
    GString *text = g_string_new(folder);
    g_string_replace(text, "%", "%%", 0);
    g_string_append_printf(g_string_prepend(text, option), "/%s%%p", name);
    return g_string_free(text, FALSE);
}

static bool run_valgrind(const char *folder, const char *program, char **arguments,
                         struct hr_child *child, struct hr_error *error) {
    g_autofree char *dumps = file_option("--callgrind-out-file=", folder, HR_TASK_DUMP);
    g_autofree char *logs = file_option("--log-file=", folder, "log.");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "valgrind");
    for (size_t i = 0; i < G_N_ELEMENTS(valgrind_options); i++)
        g_strv_builder_add(builder, valgrind_options[i]);
    g_strv_builder_add_many(builder, dumps, logs, "--", program, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "HEADROOM_DISABLE", "yes", TRUE);
    environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", FALSE);
    /* hwloc would say that it cannot use CPUID under Valgrind. */
    environment = g_environ_setenv(environment, "HWLOC_COMPONENTS", "-x86", FALSE);
    return hr_child_run(words, environment, NULL, child, error);
}

/* Valgrind's messages about all processes of the task. They are deleted. */
static char *take_logs(const char *folder) {
    g_autoptr(GPtrArray) paths = hr_files_in(folder, "log.");
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(paths->pdata[i], &text, NULL, NULL))
            g_string_append(all, text);
        g_unlink(paths->pdata[i]);
    }
    return g_string_free(all, FALSE);
}

/* What the first group of a pattern matches, or NULL. */
static char *find_in(const char *log, const char *pattern) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, log, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static char *unreadable_file(const char *log) {
    return find_in(log, "debuginfo reader: ensure_valid failed(?s:.*?)\"(.*)\"");
}

static char *find_obstacle(const char *log, const struct hr_child *child) {
    if (child->exec_errno)
        return g_strdup_printf("cannot run valgrind: %s", g_strerror(child->exec_errno));
    if (child->exit_status == 0 && !child->signal)
        return NULL; /* Some libraries try an instruction, and do without it. */
    g_autofree char *place = find_in(log, "Unrecognised instruction.*\n.*at 0x\\w+: (.*)");
    if (place)
        return g_strdup_printf(
            "Valgrind cannot run %s in %s. Count a build without it, such as one with "
            "-march=x86-64-v3; or for call counts alone, build with -finstrument-functions and use "
            "`headroom run`",
            strstr(log, "unhandled instruction bytes: 0x62") ? "the AVX-512 instruction"
                                                             : "an instruction",
            place);
    g_autofree char *file = unreadable_file(log);
    if (file)
        return g_strdup_printf("this Valgrind cannot read the debug information of %s. Build that "
                               "with -gdwarf-4, or use Valgrind 3.20 or later",
                               file);
    g_autofree char *failure =
        find_in(log, "(the 'impossible' happened.*|Valgrind's memory management: out of memory|"
                     "Assertion '.*' failed)");
    return failure ? g_strdup_printf("Valgrind failed: %s", failure) : NULL;
}

/* Valgrind before 3.20 gives up on clang's DWARF 5 before the program starts. A copy without debug
 * information has the same code, but would not find libraries that lie relative to the program. */
static char *copy_for_valgrind(const char *folder, const char *program, const char *log) {
    g_autofree char *file = unreadable_file(log), *found = g_find_program_in_path(program);
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    g_autoptr(GMappedFile) contents = file ? g_mapped_file_new(file, FALSE, NULL) : NULL;
    if (!contents || g_strcmp0(file, real) != 0 ||
        memmem(g_mapped_file_get_contents(contents), g_mapped_file_get_length(contents), "$ORIGIN",
               7))
        return NULL;
    g_autofree char *copy = g_build_filename(folder, HR_TASK_COPY, NULL);
    const char *words[] = {"objcopy", "--strip-debug", file, copy, NULL};
    int status = -1;
    g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                 NULL);
    return status == 0 ? g_steal_pointer(&file) : NULL;
}

static bool run_and_explain(const char *folder, char **command, GKeyFile *record,
                            struct hr_child *child, struct hr_error *error) {
    if (!run_valgrind(folder, command[0], command + 1, child, error))
        return false;
    g_autofree char *log = take_logs(folder);
    g_autofree char *original = copy_for_valgrind(folder, command[0], log);
    if (original) {
        g_autofree char *copy = g_build_filename(folder, HR_TASK_COPY, NULL);
        set_text(record, "original", original);
        if (!save_record(record, folder, error) ||
            !run_valgrind(folder, copy, command + 1, child, error))
            return false;
        g_free(log);
        log = take_logs(folder);
    }
    g_autofree char *obstacle = find_obstacle(log, child);
    set_text(record, "obstacle", obstacle ? obstacle : "");
    return true;
}

bool hr_task_run(const char *run_folder, int number, int tasks, char **command,
                 struct hr_child *child, struct hr_error *error) {
    g_autofree char *folder = folder_of(run_folder, number), *quoted = hr_quote_command(command);
    hr_remove_folder(folder); /* A run that was killed may have left it. */
    if (g_mkdir(folder, 0700) != 0)
        return hr_fail(error, "cannot make %s: %s", folder, g_strerror(errno));
    double start_s = 1e-6 * (double)g_get_real_time();
    g_autoptr(GKeyFile) record = g_key_file_new();
    set_text(record, "host", g_get_host_name());
    set_text(record, "command", quoted);
    g_key_file_set_integer(record, GROUP, "tasks", tasks);
    g_key_file_set_double(record, GROUP, "start", start_s);
    if (!save_record(record, folder, error) ||
        !run_and_explain(folder, command, record, child, error))
        return false;
    g_key_file_set_integer(record, GROUP, "status", child->exit_status);
    g_key_file_set_integer(record, GROUP, "signal", child->signal);
    g_key_file_set_double(record, GROUP, "total",
                          MAX(1e-6 * (double)g_get_real_time() - start_s, 0));
    return save_record(record, folder, error);
}
