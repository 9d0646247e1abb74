#include "postproc/launch/setting.h"

#include "runtime/format/output_name.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

char *hr_output_pattern(const char *given, const char *standard) {
    g_autofree char *name = g_strstrip(g_strdup(given ? given : "")), *here = g_get_current_dir();
    char pattern[PATH_MAX];
    /* The runtime says so if it is too long. */
    const char *value = *name ? name : standard, *home = g_getenv("HOME");
    const char *file = hr_pattern_is_folder(value, here, home) ? standard : NULL;
    bool fits = hr_absolute_pattern(value, file, here, home, pattern);
    return g_strdup(fits ? pattern : name);
}

void hr_make_folder_of(const char *output) {
    g_autofree char *folder = g_path_get_dirname(output);
    g_mkdir_with_parents(folder, 0777);
}

bool hr_setting_is_on(const char *value) {
    return value && g_regex_match_simple("^\\s*(y|yes|true|on|1)\\s*$", value,
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The shell of `srun --pty` is a task, and the commands typed into it inherit its number. They have
 * its terminal, wherever their input comes from. The tasks of a further srun have none, and those
 * of mpirun have variables of their own. */
static bool is_typed_in_a_step(void) {
    if (!g_getenv("SLURM_PTY_PORT") || g_getenv("OMPI_COMM_WORLD_RANK") ||
        g_getenv("MPI_LOCALRANKID"))
        return false;
    int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

const char *hr_task_number(void) {
    /* What `srun --pty` starts itself leads the session of its terminal, and may have peers. */
    bool is_pty_task = g_getenv("SLURM_PTY_PORT") && getsid(0) == getpid() &&
                       g_strcmp0(g_getenv("SLURM_STEP_NUM_TASKS"), "1") != 0;
    if (!is_pty_task && (isatty(STDIN_FILENO) || is_typed_in_a_step()))
        return NULL;
    const char *names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                           g_getenv("SLURM_STEP_ID") ? "SLURM_PROCID" : NULL, NULL};
    for (const char **name = names; *name; name++)
        if (g_getenv(*name))
            return g_getenv(*name);
    return NULL;
}
