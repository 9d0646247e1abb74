#include "postproc/launch/sweep/launcher.h"

#include "runtime/format/launchers.h"

#include <sched.h>
#include <string.h>

/* Cores, not hardware threads, as launchers count those. */
static int usable_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return (int)g_get_num_processors();
    g_autoptr(GHashTable) cores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int pu = 0; pu < CPU_SETSIZE; pu++) {
        if (!CPU_ISSET(pu, &allowed))
            continue;
        g_autofree char *path =
            g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", pu);
        char *siblings = NULL;
        g_file_get_contents(path, &siblings, NULL, NULL);
        g_hash_table_add(cores, siblings ? siblings : g_strdup(path));
    }
    return (int)g_hash_table_size(cores);
}

static bool is_mpi_launcher(const char *program) {
    enum hr_launcher_name name = hr_launcher_named(program);
    return name == HR_MPIRUN || name == HR_MPIEXEC;
}

static enum hr_launcher_kind kind_of(const char *program) {
    if (hr_launcher_named(program) == HR_SRUN)
        return HR_LAUNCHER_SRUN;
    g_autofree char *version = NULL;
    if (!is_mpi_launcher(program) ||
        !g_spawn_sync(NULL, (char *[]){(char *)program, "--version", NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &version, NULL,
                      NULL, NULL))
        return HR_LAUNCHER_USER;
    if (strstr(version, "Open MPI") || strstr(version, "OpenRTE"))
        return HR_LAUNCHER_OPEN_MPI;
    return strstr(version, "HYDRA") ? HR_LAUNCHER_HYDRA : HR_LAUNCHER_USER;
}

static bool parse_launcher(const char *text, bool sweeps_ranks, struct hr_launcher *launcher,
                           struct hr_error *error) {
    g_autoptr(GError) failure = NULL;
    if (!g_shell_parse_argv(text, NULL, &launcher->words, &failure))
        return hr_fail(error, "--launcher: %s", failure->message);
    const char *program = launcher->words[0];
    g_autofree char *found = g_find_program_in_path(program);
    if (!found)
        return hr_fail(error, "the launcher %s was not found; name one with --launcher", program);

    launcher->kind = HR_LAUNCHER_USER;
    if (!hr_check_placeholders((const char *const *)launcher->words, error))
        return false;
    if (hr_mentions_ranks((const char *const *)launcher->words))
        return true;
    if (!launcher->words[1] || hr_launcher_named(program) == HR_SRUN)
        launcher->kind = kind_of(program);
    if (launcher->kind == HR_LAUNCHER_SRUN)
        launcher->allocation = hr_find_allocation();
    if (launcher->kind != HR_LAUNCHER_USER || !sweeps_ranks)
        return true;
    if (!is_mpi_launcher(program))
        return hr_fail(error, "--launcher needs {ranks} where the number of ranks goes");
    /* -n is in the MPI standard. */
    g_autofree char *completed = g_strconcat(text, " -n {ranks}", NULL);
    g_strfreev(g_steal_pointer(&launcher->words));
    return g_shell_parse_argv(completed, NULL, &launcher->words, NULL);
}

bool hr_launcher_choose(const char *wanted, bool sweeps_ranks, const char *const *command,
                        struct hr_launcher *launcher, struct hr_error *error) {
    bool in_allocation = g_getenv("SLURM_JOB_ID");
    *launcher = (struct hr_launcher){.cores = in_allocation ? 0 : usable_cores()};
    if (!hr_check_placeholders(command, error))
        return false;
    bool launches_itself = hr_starts_ranks(command[0]);
    if (wanted ? !g_ascii_strcasecmp(wanted, "none") : launches_itself) {
        launcher->kind = sweeps_ranks || launches_itself ? HR_LAUNCHER_USER : HR_LAUNCHER_NONE;
        return !sweeps_ranks || hr_mentions_ranks(command) ||
               hr_fail(error, "a command that starts its own ranks needs {ranks} for their number");
    }
    if (wanted)
        return parse_launcher(wanted, sweeps_ranks, launcher, error);
    if (in_allocation || sweeps_ranks)
        return parse_launcher(in_allocation ? "srun" : "mpirun", sweeps_ranks, launcher, error);
    return true;
}

void hr_launcher_clear(struct hr_launcher *launcher) {
    g_strfreev(g_steal_pointer(&launcher->words));
}

bool hr_oversubscribed(const struct hr_launcher *launcher, struct hr_job_layout layout) {
    bool is_local = launcher->kind != HR_LAUNCHER_SRUN && launcher->kind != HR_LAUNCHER_USER;
    return is_local && launcher->cores && layout.ranks * layout.threads > launcher->cores;
}

const char *hr_crowding_remark(const struct hr_launcher *launcher, struct hr_job_layout layout) {
    if (hr_needs_hardware_threads(&launcher->allocation, layout))
        return " (more than the cores, on hardware threads)";
    return hr_oversubscribed(launcher, layout) ? " (more than the cores, unbound)" : "";
}

static bool has_option(const struct hr_launcher *launcher, const char *pattern) {
    for (char **word = launcher->words + 1; *word; word++)
        if (g_regex_match_simple(pattern, *word, G_REGEX_RAW, 0))
            return true;
    return false;
}

/* Where an option of ours would clash with one of the user's, it is left out. */
static char *srun_options(const struct hr_launcher *launcher, struct hr_job_layout layout) {
    GString *options = g_string_new(
        "--ntasks={ranks} --cpus-per-task={threads} --cpu-bind=cores --kill-on-bad-exit");
    /* Or a CPU may be a hardware thread, and two threads of the program get one core. */
    if (!hr_needs_hardware_threads(&launcher->allocation, layout) &&
        !has_option(launcher, "^(--threads-per-core|--extra-node-info|-B)"))
        g_string_append(options, " --threads-per-core=1");
    /* All of the job's memory. Under DefMemPerCPU a small step would get only its CPUs' share. */
    if (launcher->allocation.exists && !has_option(launcher, "^--mem($|=|-per)"))
        g_string_append(options, " --mem=0");
    /* Or it would wait for ever for the CPUs of the step around it, as in `srun --pty bash`. */
    if (g_getenv("SLURM_STEP_ID") && !has_option(launcher, "^--exclusive"))
        g_string_append(options, " --overlap");
    return g_string_free(options, false);
}

/* mpirun would put a rank on each of a node's slots, however many threads it has. So in an
 * allocation it is told how many go on a node, as srun spreads them. 0 leaves that to mpirun. */
static int ranks_on_a_node(struct hr_job_layout layout) {
    const char *text = g_getenv("SLURM_JOB_NUM_NODES");
    gint64 nodes = text ? g_ascii_strtoll(text, NULL, 10) : 0;
    return nodes > 1 ? (int)((layout.ranks - 1) / nodes + 1) : 0;
}

/* The caller frees them. */
static char *own_options(const struct hr_launcher *launcher, struct hr_job_layout layout) {
    bool unbound = hr_oversubscribed(launcher, layout);
    int on_a_node = ranks_on_a_node(layout);
    switch (launcher->kind) {
    case HR_LAUNCHER_SRUN:
        return srun_options(launcher, layout);
    case HR_LAUNCHER_OPEN_MPI:
        if (on_a_node)
            return g_strdup_printf("-n {ranks} --map-by ppr:%d:node:PE={threads} --bind-to core",
                                   on_a_node);
        return g_strdup(unbound ? "-n {ranks} --oversubscribe --bind-to none"
                                : "-n {ranks} --map-by slot:PE={threads} --bind-to core");
    case HR_LAUNCHER_HYDRA:
        if (on_a_node)
            return g_strdup_printf("-n {ranks} -ppn %d -bind-to core:{threads}", on_a_node);
        return g_strdup(unbound ? "-n {ranks}" : "-n {ranks} -bind-to core:{threads}");
    default:
        return g_strdup("");
    }
}

void hr_launcher_append(const struct hr_launcher *launcher, struct hr_job_layout layout,
                        GPtrArray *command) {
    if (!launcher->words)
        return;
    /* The user's options come last, where they win. */
    g_autofree char *line = own_options(launcher, layout);
    g_auto(GStrv) options = g_strsplit(line, " ", -1);
    g_ptr_array_add(command, g_strdup(launcher->words[0]));
    hr_append_filled(command, (const char *const *)options, layout);
    hr_append_filled(command, (const char *const *)launcher->words + 1, layout);
}

GStrv hr_launcher_environment(const struct hr_launcher *launcher, struct hr_job_layout layout) {
    g_autofree char *threads = g_strdup_printf("%d", layout.threads);
    GStrv environment = g_environ_setenv(g_get_environ(), "OMP_NUM_THREADS", threads, true);
    if (launcher->kind == HR_LAUNCHER_SRUN) {
        /* srun would hold every layout to the shape of the allocation. */
        environment = g_environ_unsetenv(environment, "SLURM_NTASKS_PER_NODE");
        environment = g_environ_unsetenv(environment, "SLURM_TRES_PER_TASK");
        environment = g_environ_setenv(environment, "SLURM_CPUS_PER_TASK", threads, true);
    }
    /* Ranks that are not bound themselves would all bind their threads to the same first cores. */
    bool user_binds = g_getenv("OMP_PLACES") || g_getenv("OMP_PROC_BIND") ||
                      g_getenv("GOMP_CPU_AFFINITY") || g_getenv("KMP_AFFINITY");
    if (user_binds || launcher->kind == HR_LAUNCHER_USER || hr_oversubscribed(launcher, layout))
        return environment;
    environment = g_environ_setenv(environment, "OMP_PLACES", "cores", true);
    return g_environ_setenv(environment, "OMP_PROC_BIND", "close", true);
}
