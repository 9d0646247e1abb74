#include "postproc/launch/sweep/allocation.h"

static int ask_cpus_per_core(const char *nodes) {
    const char *words[] = {"sinfo", "--noheader",        "--all", "--Node", "--nodes",
                           nodes,   "--format=%c %X %Y", NULL};
    g_autofree char *answer = NULL;
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, &answer, NULL, NULL, NULL))
        return 1;
    char *at = answer;
    double cpus = g_ascii_strtod(at, &at), sockets = g_ascii_strtod(at, &at);
    double ratio = cpus / (sockets * g_ascii_strtod(at, &at));
    return ratio >= 1 && ratio <= HR_MAX_COUNT ? (int)ratio : 1;
}

struct hr_job_allocation hr_find_allocation(void) {
    struct hr_job_allocation allocation = {g_getenv("SLURM_JOB_ID") != NULL, 1};
    const char *nodes = g_getenv("SLURM_JOB_NODELIST");
    /* After --hint=nomultithread or --threads-per-core, a job counts only the CPUs that it uses. */
    const char *asked = g_getenv("SLURM_THREADS_PER_CORE");
    if (allocation.exists && asked)
        allocation.cpus_per_core = (int)CLAMP(g_ascii_strtoll(asked, NULL, 10), 1, HR_MAX_COUNT);
    else if (allocation.exists && nodes)
        allocation.cpus_per_core = ask_cpus_per_core(nodes);
    return allocation;
}

/* How many ranks with this many CPUs each fit. Slurm lists its nodes' CPUs as in "72(x2),36". */
static double ranks_that_fit(gint64 cpus_of_a_rank) {
    const char *list = g_getenv("SLURM_JOB_CPUS_PER_NODE");
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    double ranks = 0;
    for (char **item = items; *item; item++) {
        char *rest;
        gint64 on_a_node = g_ascii_strtoll(*item, &rest, 10) / cpus_of_a_rank;
        ranks += (double)on_a_node *
                 (g_str_has_prefix(rest, "(x") ? g_ascii_strtod(rest + strlen("(x"), NULL) : 1);
    }
    return ranks;
}

bool hr_needs_hardware_threads(const struct hr_job_allocation *allocation,
                               struct hr_job_layout layout) {
    return allocation->exists && layout.ranks <= ranks_that_fit(layout.threads) &&
           layout.ranks > ranks_that_fit((gint64)layout.threads * allocation->cpus_per_core);
}
