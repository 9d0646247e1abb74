#include "runtime/format/launchers.h"

#include <fnmatch.h>
#include <string.h>

static bool matches_any(const char *name, const char *const *patterns) {
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}
#define MATCHES(name, ...) matches_any(name, (const char *const[]){__VA_ARGS__, NULL})

/* Distributions add suffixes, as in mpirun.openmpi. */
enum hr_launcher_name hr_launcher_named(const char *program) {
    const char *slash = strrchr(program, '/'), *name = slash ? slash + 1 : program;
    if (MATCHES(name, "mpirun*"))
        return HR_MPIRUN;
    if (MATCHES(name, "mpiexec*"))
        return HR_MPIEXEC;
    if (MATCHES(name, "orterun", "orterun.*", "prterun", "prterun.*"))
        return HR_OPEN_MPI_LAUNCHER;
    if (MATCHES(name, "srun"))
        return HR_SRUN;
    if (MATCHES(name, "aprun", "aprun.*", "jsrun", "jsrun.*", "ibrun", "ibrun.*", "srun.*"))
        return HR_SITE_LAUNCHER;
    bool is_shell = MATCHES(name, "sh", "ash", "bash", "dash", "ksh", "zsh", "csh", "tcsh", "fish");
    bool is_prefix = MATCHES(name, "env", "time", "timeout", "nice", "ionice", "nohup", "setsid",
                             "stdbuf", "chrt", "xargs", "taskset", "numactl", "setarch", "unshare",
                             "prlimit", "flock", "hwloc-bind", "likwid-*", "headroom");
    bool is_of_cluster = MATCHES(name, "salloc", "sbatch", "flux", "hydra_pmi_proxy",
                                 "hydra_pmi_proxy.*", "orted", "prted", "apptainer", "singularity");
    return is_shell || is_prefix || is_of_cluster ? HR_WRAPPER : HR_NO_LAUNCHER;
}
