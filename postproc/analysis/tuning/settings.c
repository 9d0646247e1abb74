#include "postproc/analysis/tuning/settings.h"

#include "postproc/util/command_line.h"

const struct hr_list_variable *hr_list_variable(const char *name) {
    static const struct hr_list_variable lists[] = {
        {"LD_PRELOAD", ":", true}, {"LD_LIBRARY_PATH", ":", true}, {"PATH", ":", true},
        {"PYTHONPATH", ":", true}, {"GLIBC_TUNABLES", ":", false}, {"MALLOC_CONF", ",", false}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (g_str_equal(lists[i].name, name))
            return &lists[i];
    return NULL;
}

GStrv hr_setting_names(char **settings) {
    GStrv names = g_strdupv(settings);
    for (char **name = names; *name; name++)
        (*name)[strcspn(*name, "=")] = '\0';
    return names;
}

void hr_apply_settings(char **settings, char ***environment) {
    g_auto(GStrv) names = hr_setting_names(settings);
    for (char **name = names; *name; name++) {
        const struct hr_list_variable *list = hr_list_variable(*name);
        const char *old = g_environ_getenv(*environment, *name);
        const char *new = g_environ_getenv(settings, *name);
        g_autofree char *value = !list || !old || !*old ? g_strdup(new)
                                 : list->first_wins ? g_strconcat(new, list->separator, old, NULL)
                                                    : g_strconcat(old, list->separator, new, NULL);
        *environment = g_environ_setenv(*environment, *name, value, true);
    }
}

char *hr_export_line(const char *name, const char *value) {
    const struct hr_list_variable *list = hr_list_variable(name);
    g_autofree char *quoted = hr_quote_command((char *[]){(char *)value, NULL});
    if (!list)
        return g_strdup_printf("export %s=%s\n", name, quoted);
    if (list->first_wins)
        return g_strdup_printf("export %s=%s\"${%s:+%s$%s}\"\n", name, quoted, name,
                               list->separator, name);
    return g_strdup_printf("export %s=\"${%s:+$%s%s}\"%s\n", name, name, name, list->separator,
                           quoted);
}
