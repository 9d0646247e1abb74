#include "pmpi/dispatch/plugins.h"

#include "source_stamp.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

/* Not by the locale, so that all ranks choose alike. */
static int by_version(const struct dirent **left, const struct dirent **right) {
    return strverscmp((*left)->d_name, (*right)->d_name);
}

int hr_list_plugins(struct dirent ***folders) {
    char path[PATH_MAX];
    *folders = NULL;
    return (int)hr_max(0,
                       scandir(hr_own_file("headroom/mpi", path), folders, is_visible, by_version));
}

const struct hr_mpi_plugin *hr_open_plugin(const char *name, struct hr_error *error) {
    char file[NAME_MAX + 16];
    snprintf(file, sizeof file, "mpi/%s/mpi.so", name);
    const struct hr_mpi_plugin *plugin = hr_load_plugin(file, "hr_mpi_plugin", error);
    if (!plugin || plugin->source_stamp == HR_SOURCE_STAMP)
        return plugin;
    hr_fail(error, "it was built from another version of Headroom");
    return NULL;
}

/* So that a job opens only the few plugins that can matter. */
static bool is_named_for(const char *name, const char *abi) {
    size_t length = strlen(abi);
    return strncmp(name, abi, length) == 0 && name[length] == '-';
}

/* What serves sessions is used only in an MPI that has them. */
static bool is_required(const char *symbol) { return !strcasestr(symbol, "session"); }

static bool try_plugin(const struct hr_mpi_library *library, const char *name,
                       struct hr_chosen_plugin *tried, struct hr_error *error) {
    const struct hr_mpi_plugin *plugin = hr_open_plugin(name, error);
    if (!plugin)
        return false;
    bool has_its_soname = hr_mpi_answers_to(library, plugin->soname);
    if (strcmp(plugin->abi, library->abi) != 0 ||
        (strcmp(library->abi, HR_OTHER_ABI) == 0 && !has_its_soname))
        return hr_fail(error, "it is for %s", plugin->title);
    const char *missing = hr_bind_to_mpi(plugin, library->landmark, is_required);
    if (missing)
        return hr_fail(error, "it needs %s", missing);
    *tried = (struct hr_chosen_plugin){.plugin = plugin};
    snprintf(tried->name, sizeof tried->name, "%s", name);
    if (plugin->has_writer && has_its_soname && strstr(library->version, plugin->mark))
        snprintf(tried->writer, sizeof tried->writer, "mpi/%s/writer.so", name);
    for (int function = 0; function < HR_MPI_FUNCTION_COUNT; function++)
        tried->unwrapped += library->functions[function] && !plugin->wraps[function];
    return true;
}

/* To see every call matters most, then the parallel write, then being built for this very MPI. */
static int merit(const struct hr_chosen_plugin *choice, const struct hr_mpi_library *library) {
    return -4 * choice->unwrapped + 2 * (*choice->writer != '\0') +
           (strstr(library->version, choice->plugin->mark) != NULL);
}

bool hr_choose_plugin(const struct hr_mpi_library *library, struct hr_chosen_plugin *chosen,
                      struct hr_error *error) {
    struct dirent **folders;
    int count = hr_list_plugins(&folders);
    chosen->plugin = NULL;
    hr_fail(error, "for which this Headroom has no plugin");
    for (int i = 0; i < count; i++) {
        const char *name = folders[i]->d_name;
        struct hr_chosen_plugin tried = {0};
        struct hr_error cause;
        bool is_candidate = is_named_for(name, library->abi);
        if (is_candidate && !try_plugin(library, name, &tried, &cause))
            hr_fail(error, "but the plugin %s cannot serve it: %s", name, cause.message);
        else if (is_candidate &&
                 (!chosen->plugin || merit(&tried, library) > merit(chosen, library)))
            *chosen = tried;
        free(folders[i]);
    }
    free(folders);
    return chosen->plugin;
}
