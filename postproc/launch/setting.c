#include "postproc/launch/setting.h"

#include "runtime/format/output_name.h"

#include <glib.h>
#include <unistd.h>

char *hr_output_pattern(const char *given, const char *standard) {
    g_autofree char *name = g_strstrip(g_strdup(given ? given : "")), *here = g_get_current_dir();
    char pattern[PATH_MAX];
    /* The runtime says so if it is too long. */
    bool fits =
        hr_absolute_pattern(*name ? name : standard, standard, here, g_getenv("HOME"), pattern);
    return g_strdup(fits ? pattern : name);
}

bool hr_setting_is_on(const char *value) {
    return value && g_regex_match_simple("^\\s*(y|yes|true|on|1)\\s*$", value,
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A shell from `srun --pty` has the variables of a task too, but its input is a terminal. */
const char *hr_task_number(void) {
    const char *names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                           g_getenv("SLURM_STEP_ID") ? "SLURM_PROCID" : NULL, NULL};
    for (const char **name = names; *name && !isatty(STDIN_FILENO); name++)
        if (g_getenv(*name))
            return g_getenv(*name);
    return NULL;
}
