/* Settings are environment variables, kept as an environment is: NAME=VALUE, ending with NULL. */
#ifndef HR_POSTPROC_ANALYSIS_TUNING_SETTINGS_H
#define HR_POSTPROC_ANALYSIS_TUNING_SETTINGS_H

#include <glib.h>
#include <stdbool.h>

/* A variable that holds a list. A setting adds to it, at the end from which it takes precedence. */
struct hr_list_variable {
    const char *name, *separator;
    bool first_wins;
};

/* NULL for any other variable. */
const struct hr_list_variable *hr_list_variable(const char *name);

/* The caller frees them. */
GStrv hr_setting_names(char **settings);

/* `environment` may itself be settings, which this then combines. */
void hr_apply_settings(char **settings, char ***environment);

/* A line for a POSIX shell that does the same for one setting. The caller frees it. */
char *hr_export_line(const char *name, const char *value);

#endif
