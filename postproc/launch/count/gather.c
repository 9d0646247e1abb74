#include "postproc/launch/count/gather.h"

#include "postproc/launch/count/module.h"
#include "postproc/launch/count/task.h"
#include "postproc/symbols/resolve.h"
#include "postproc/util/paths.h"
#include "runtime/format/batch_job.h"
#include "runtime/format/categories.h"
#include "runtime/format/launchers.h"

#include <math.h>

/* A stripped library that ran less than either is taken for one that others merely load. */
static const double MUCH_OF_USER_CODE = 0.01, MANY_INSTRUCTIONS = 1e6;

struct gathering {
    struct hr_profile *profile;
    const char *user_code;
    GHashTable *modules; /* Path to struct hr_counted_module, or to NULL if it cannot be read. */
    int32_t next_rank;
};

struct process {
    int pid;
    char *program; /* NULL if no dump shows it. */
    bool starts_mpi;
    int64_t instructions;
    GPtrArray *dumps;
};

static void clear_process(gpointer data) {
    struct process *process = data;
    g_free(process->program);
    g_ptr_array_unref(process->dumps);
}

static const char *real_path(const struct hr_task *task, const char *path) {
    return *task->original && strcmp(hr_file_name(path), HR_TASK_COPY) == 0 ? task->original : path;
}

static bool is_library(const char *path) {
    return g_regex_match_simple("\\.so(\\.|$)", hr_file_name(path), G_REGEX_RAW, 0);
}

static void add_dump(GArray *processes, const struct hr_task *task, struct hr_dump *dump) {
    guint index = 0;
    while (index < processes->len &&
           g_array_index(processes, struct process, index).pid != dump->pid)
        index++;
    if (index == processes->len) {
        struct process added = {
            dump->pid, .dumps = g_ptr_array_new_with_free_func((GDestroyNotify)hr_dump_free)};
        g_array_append_val(processes, added);
    }
    struct process *process = &g_array_index(processes, struct process, index);
    g_ptr_array_add(process->dumps, dump);
    process->starts_mpi |= dump->starts_mpi;
    process->instructions += dump->instructions;
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, dump->objects);
    for (gpointer path; !process->program && g_hash_table_iter_next(&objects, &path, NULL);)
        if (!is_library(path))
            process->program = g_strdup(real_path(task, path));
}

/* A process has a further dump for each of its forks. One that is killed leaves an empty file. */
static GArray *read_processes(const struct hr_task *task) {
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    g_array_set_clear_func(processes, clear_process);
    g_autoptr(GPtrArray) paths = hr_files_in(task->folder, HR_TASK_DUMP);
    for (guint i = 0; i < paths->len; i++) {
        FILE *file = fopen(paths->pdata[i], "re");
        struct hr_dump *dump = file ? hr_dump_read(file) : NULL;
        if (dump)
            add_dump(processes, task, dump);
        if (file)
            fclose(file);
    }
    return processes;
}

/* How likely a process is to be the user's program: one that starts MPI comes first, and scripts,
 * launchers and the tools that they run come last. */
static int priority_of(const struct process *process) {
    static const char tools[] =
        "^(cat|cp|mv|rm|ln|ls|mkdir|date|sed|grep|g?awk|tee|hostname|dirname|basename|sleep)$";
    if (!process->program)
        return 0;
    if (process->starts_mpi)
        return 3;
    bool is_tool = hr_launcher_named(process->program) != HR_NO_LAUNCHER ||
                   g_regex_match_simple(tools, hr_file_name(process->program), G_REGEX_RAW, 0);
    return is_tool ? 1 : 2;
}

static const struct process *main_process(const GArray *processes) {
    const struct process *best = NULL;
    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = &g_array_index(processes, struct process, i);
        int lead = priority_of(process) - (best ? priority_of(best) : 0);
        if (lead > 0 || (lead == 0 && best && process->instructions > best->instructions))
            best = process;
    }
    return best;
}

/* What the processes of one rank did. */
struct rank {
    const struct process *first;
    GHashTable *objects; /* Path to struct hr_events. */
};

static void add_process(const struct hr_task *task, const struct process *process,
                        struct rank *rank) {
    for (guint i = 0; i < process->dumps->len; i++) {
        const struct hr_dump *dump = process->dumps->pdata[i];
        GHashTableIter objects;
        g_hash_table_iter_init(&objects, dump->objects);
        for (gpointer name, events; g_hash_table_iter_next(&objects, &name, &events);) {
            const char *path = real_path(task, name);
            if (g_str_has_prefix(hr_file_name(path), "vgpreload_"))
                continue;
            if (!g_hash_table_contains(rank->objects, path))
                g_hash_table_insert(rank->objects, (gpointer)path, hr_events_new());
            hr_events_add(g_hash_table_lookup(rank->objects, path), events);
        }
    }
}

/* glibc has sigabbrev_np only since 2.32, and no name for a real-time signal. */
static char *signal_name(int number) {
#define NAMED(name) [name] = #name
    static const char *const names[NSIG] = {
        NAMED(SIGHUP),  NAMED(SIGINT),    NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
        NAMED(SIGABRT), NAMED(SIGBUS),    NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
        NAMED(SIGSEGV), NAMED(SIGUSR2),   NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
        NAMED(SIGXCPU), NAMED(SIGVTALRM), NAMED(SIGXFSZ), NAMED(SIGPROF), NAMED(SIGSYS)};
#undef NAMED
    return number > 0 && number < NSIG && names[number] ? g_strdup(names[number])
                                                        : g_strdup_printf("SIG%d", number);
}

static void describe_rank(struct gathering *gathering, const struct hr_task *task,
                          const struct rank *rank) {
    struct hr_profile *profile = gathering->profile;
    g_autofree char *ending = task->signal ? signal_name(task->signal) : g_strdup("");
    const char *command = ((const struct hr_dump *)rank->first->dumps->pdata[0])->command;
    size_t length = command ? strcspn(command, " ") : 0;
    /* The task's command is better quoted, but may be that of a script round the program. */
    if (profile->ranks.count == 0 && profile->run.count && command && !*task->original &&
        strncmp(command, task->command, length) != 0)
        profile->run.rows->command = hr_profile_text(profile, command);
    struct hr_rank *row = HR_ADD(profile, ranks);
    if (row)
        *row =
            (struct hr_rank){.rank = gathering->next_rank,
                             .pid = rank->first->pid,
                             .host = hr_profile_text(profile, task->host),
                             .program = hr_profile_text(profile, rank->first->program),
                             .binding = "",
                             .window_s = task->total_s,
                             .total_s = task->total_s,
                             .saved_unix_s = task->start_unix_s + task->total_s,
                             .complete = task->ended && !task->signal,
                             .ending = hr_profile_text(profile, ending),
                             .exit_status = task->ended && !task->signal ? task->exit_status : -1,
                             .peak_memory_bytes = -1,
                             .late_calls = -1,
                             .late_s = NAN,
                             .own_cost_s = NAN};
    /* Callgrind does not tell the threads apart, and the format wants a first one. */
    struct hr_thread *thread = HR_ADD(profile, threads);
    if (thread)
        *thread = (struct hr_thread){.rank = gathering->next_rank,
                                     .tid = rank->first->pid,
                                     .lives = -1,
                                     .state_s[HR_USEFUL] = task->total_s,
                                     .cpu_s = NAN,
                                     .runnable_s = NAN,
                                     .voluntary_switches = -1,
                                     .involuntary_switches = -1,
                                     .minor_faults = -1,
                                     .major_faults = -1,
                                     .read_bytes = -1,
                                     .written_bytes = -1,
                                     .migrations = -1,
                                     .binding = "",
                                     .last_call = -1,
                                     .last_state_s = NAN};
}

static double instructions_in(const struct hr_events *events) {
    double sum = 0;
    for (guint i = 0; i < events->instructions->len; i++)
        sum += (double)g_array_index(events->instructions, struct hr_event, i).times;
    return sum;
}

static double user_instructions(const struct gathering *gathering, const struct rank *rank) {
    double sum = 0;
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, rank->objects);
    for (gpointer path, events; g_hash_table_iter_next(&objects, &path, &events);)
        if (hr_module_category(path, strcmp(path, rank->first->program) == 0,
                               gathering->user_code) == HR_CATEGORY_USER)
            sum += instructions_in(events);
    return sum;
}

static void add_calls(struct gathering *gathering, const struct rank *rank) {
    double much = fmax(MUCH_OF_USER_CODE * user_instructions(gathering, rank), MANY_INSTRUCTIONS);
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, rank->objects);
    for (gpointer path, events; g_hash_table_iter_next(&objects, &path, &events);) {
        if (!g_hash_table_contains(gathering->modules, path))
            g_hash_table_insert(gathering->modules, g_strdup(path),
                                hr_counted_module_new(gathering->profile, path,
                                                      strcmp(path, rank->first->program) == 0,
                                                      gathering->user_code));
        struct hr_counted_module *module = g_hash_table_lookup(gathering->modules, path);
        if (module)
            hr_counted_module_add_rank(module, gathering->next_rank, events,
                                       instructions_in(events) >= much);
    }
}

/* Each process that starts MPI is a rank, since a script may run the launcher. The first of them
 * also stands for the program's other processes, such as those that it forks. */
static void add_ranks(struct gathering *gathering, const struct hr_task *task,
                      const GArray *processes) {
    const struct process *all = (const struct process *)processes->data;
    const struct process *principal = main_process(processes);
    for (guint i = 0; principal && i < processes->len; i++) {
        if (&all[i] != principal && priority_of(&all[i]) < 3)
            continue;
        struct rank rank = {&all[i], g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                           (GDestroyNotify)hr_events_free)};
        for (guint j = 0; j < processes->len; j++)
            if (j == i || (&all[i] == principal && !all[j].starts_mpi &&
                           g_strcmp0(all[j].program, principal->program) == 0))
                add_process(task, &all[j], &rank);
        describe_rank(gathering, task, &rank);
        add_calls(gathering, &rank);
        g_hash_table_unref(rank.objects);
        gathering->next_rank++;
    }
    gathering->next_rank += principal == NULL; /* It is missing. */
}

static void describe_run(struct hr_profile *profile, const struct hr_task *task) {
    struct hr_run *run = HR_ADD(profile, run);
    if (!run)
        return;
    run->tool_version = HR_VERSION;
    run->kind = "count";
    run->name = hr_profile_text(profile, g_getenv("HEADROOM_NAME"));
    run->comment = hr_profile_text(profile, g_getenv("HEADROOM_COMMENT"));
    run->command = hr_profile_text(profile, task->command);
    hr_describe_batch_job(profile, run);
    run->start_unix_s = task->start_unix_s;
    const char *user_code = g_getenv("HEADROOM_USER_CODE");
    struct hr_setting *setting = user_code ? HR_ADD(profile, settings) : NULL;
    if (setting)
        *setting = (struct hr_setting){"HEADROOM_USER_CODE", hr_profile_text(profile, user_code)};
}

static bool add_tasks(struct gathering *gathering, const char *run_folder, struct hr_error *error) {
    g_autoptr(GPtrArray) entries = hr_files_in(run_folder, "");
    int tasks = 0;
    for (guint i = 0; i < entries->len; i++)
        if (g_ascii_isdigit(*hr_file_name(entries->pdata[i])))
            tasks = MAX(tasks, (int)g_ascii_strtoll(hr_file_name(entries->pdata[i]), NULL, 10) + 1);
    bool usable = true;
    for (int number = 0; usable && number < tasks; number++) {
        struct hr_task *task = hr_task_read(run_folder, number);
        if (!task) {
            gathering->next_rank++;
            continue;
        }
        tasks = MAX(tasks, task->tasks);
        if (gathering->profile->run.count == 0)
            describe_run(gathering->profile, task);
        g_autoptr(GArray) processes = read_processes(task);
        add_ranks(gathering, task, processes);
        usable = !*task->obstacle || hr_fail(error, "%s", task->obstacle);
        hr_task_free(task);
    }
    return usable && (gathering->profile->ranks.count > 0 ||
                      hr_fail(error, "the program did not start, or was killed before Valgrind "
                                     "could save its counts"));
}

static int compare_modules(gconstpointer left, gconstpointer right) {
    uint64_t a = left ? hr_counted_module_id(left) : 0, b = right ? hr_counted_module_id(right) : 0;
    return (a > b) - (a < b);
}

bool hr_gather_counts(const char *run_folder, struct hr_profile *profile, struct hr_error *error) {
    g_autoptr(GHashTable) modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                          (GDestroyNotify)hr_counted_module_free);
    struct gathering gathering = {profile, g_getenv("HEADROOM_USER_CODE"), modules, 0};
    if (!add_tasks(&gathering, run_folder, error))
        return false;
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(modules), compare_modules);
    for (GList *item = sorted; item; item = item->next)
        if (item->data)
            hr_counted_module_finish(item->data);
    hr_sum_line_counts(profile);
    if (!hr_profile_list_locations(profile))
        return hr_fail(error, "out of memory");
    profile->run.rows->ranks = gathering.next_rank;
    hr_resolve_symbols(profile);
    hr_profile_distinct(profile);
    return true;
}
