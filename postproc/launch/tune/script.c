#include "postproc/launch/tune/script.h"

#include "postproc/analysis/tuning/settings.h"
#include "postproc/launch/preload.h"
#include "postproc/util/words.h"

/* What srun would take from the allocation, against the layout. */
static void add_unsets(GString *script, const struct hr_subject *subject, hr_choice choice) {
    g_auto(GStrv) environment = hr_environment_of(subject, choice);
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "SLURM_") && !g_environ_getenv(environment, *name))
            g_string_append_printf(script, "unset %s\n", *name);
}

static void add_winner(GString *script, const struct hr_tuning *tuning,
                       const struct hr_subject *subject, bool has_ranks) {
    const struct hr_trial *best = tuning->result->best;
    g_string_append_printf(script,
                           "# Measured: %.2f times as fast (%.2f to %.2f). Source this file before "
                           "the command.\n",
                           best->speedup, best->low, best->high);
    g_auto(GStrv) settings = hr_settings_of(subject, best->choice);
    g_auto(GStrv) names = hr_setting_names(settings);
    for (char **name = names; *name; name++) {
        g_autofree char *line = hr_export_line(*name, g_environ_getenv(settings, *name));
        g_string_append(script, line);
    }
    add_unsets(script, subject, best->choice);
    if (has_ranks) {
        g_autofree char *forwarding = hr_forwarding_script(names);
        g_string_append_printf(
            script, "\n# Makes mpirun and srun pass these on to other nodes.\n%s", forwarding);
    }
    if (tuning->best_command)
        g_string_append_printf(script,
                               "\n# The layout is %s of %s. `run_tuned` starts the program so.\n"
                               "run_tuned() {\n    command %s \"$@\"\n}\n",
                               hr_show_count((size_t)tuning->best_ranks, "rank").text,
                               hr_show_count((size_t)tuning->best_threads, "thread").text,
                               tuning->best_command);
}

bool hr_write_tuned_script(const struct hr_tuning *tuning, const struct hr_subject *subject,
                           bool has_ranks, struct hr_error *error) {
    g_autoptr(GString) script = g_string_new("# From `headroom tune`, for: ");
    hr_append_printable(script, tuning->command);
    g_string_append_c(script, '\n');
    if (tuning->result->best)
        add_winner(script, tuning, subject, has_ranks);
    else if (tuning->result->verdict == HR_NO_GAIN)
        g_string_append(script, "# Nothing was faster beyond the noise, so this sets nothing.\n");
    else
        g_string_append(script, "# The tuning is not finished, so this sets nothing yet.\n");
    g_autofree char *path = g_build_filename(tuning->folder, "tuned.sh", NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents(path, script->str, (gssize)script->len, &failure) ||
           hr_fail(error, "%s", failure->message);
}
