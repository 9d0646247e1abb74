/* The plugins of this install, in lib/headroom/mpi/, and the choice among them. */
#ifndef HR_PMPI_PLUGINS_H
#define HR_PMPI_PLUGINS_H

#include "pmpi/dispatch/library.h"

#include <dirent.h>

struct hr_chosen_plugin {
    const struct hr_mpi_plugin *plugin;
    char name[NAME_MAX + 1];
    char writer[NAME_MAX + 16]; /* As for hr_load_plugin; empty if none suits the library. */
    int unwrapped;              /* The library's functions that it does not know. */
};

/* Their folders in order, as scandir gives them. Returns how many. */
int hr_list_plugins(struct dirent ***folders);

/* Brings no MPI into the process. */
const struct hr_mpi_plugin *hr_open_plugin(const char *name, struct hr_error *error);

/* Loads the plugin that suits the library best, and binds it to that. The error continues "the
 * program uses this MPI, ". */
bool hr_choose_plugin(const struct hr_mpi_library *library, struct hr_chosen_plugin *chosen,
                      struct hr_error *error);

#endif
