#include "postproc/launch/setting.h"

#include <glib.h>
#include <unistd.h>

char *hr_output_pattern(const char *given, const char *standard) {
    bool named = given && *given;
    g_autofree char *name =
        named && (g_str_has_suffix(given, "/") || g_file_test(given, G_FILE_TEST_IS_DIR))
            ? g_build_filename(given, standard, NULL)
            : g_strdup(named ? given : standard);
    if (g_path_is_absolute(name))
        return g_steal_pointer(&name);
    g_autofree char *here = g_get_current_dir();
    g_autoptr(GString) folder = g_string_new(here);
    g_string_replace(folder, "%", "%%", 0);
    return g_build_filename(folder->str, name, NULL);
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
