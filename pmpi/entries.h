/* The MPI entry points of libheadroom.so, and how they reach a plugin.
 *
 * Fortran bindings call PMPI_ names, so both names of each function in functions.txt are ours. They
 * are forwarders that know nothing of MPI's types. They lead to the wrappers of the plugin that was
 * compiled for the ABI of the program's MPI, or, if there is none, straight to MPI. */
#ifndef HR_PMPI_ENTRIES_H
#define HR_PMPI_ENTRIES_H

#include "runtime/api.h"

enum hr_mpi_function_id {
#define HR_MPI_FUNCTION(id, key, name, kind) HR_##key = id,
#include "mpi_functions.def"
#undef HR_MPI_FUNCTION
    HR_MPI_FUNCTION_COUNT
};

enum { HR_NAMED_MPI, HR_NAMED_PMPI, HR_ENTRY_COUNT = 2 * HR_MPI_FUNCTION_COUNT };
#define HR_ENTRY(prefix, name) (2 * HR_##name + HR_NAMED_##prefix)

struct hr_attachment {
    /* The function behind each entry; NULL if MPI lacks it, or the plugin does not wrap it. */
    void *real[HR_ENTRY_COUNT];
    void *library;      /* MPI's handle, for dlsym. */
    void **slots;       /* Where the forwarders go. The plugin sets those that have a function. */
    const char *writer; /* As for hr_load_plugin, or NULL if none suits this MPI. */
};

/* The one export of lib/headroom/mpi/NAME/mpi.so, named `hr_mpi_plugin`. */
struct hr_mpi_plugin {
    uint64_t source_stamp; /* First, as the rest may differ where this does. */
    const char *abi;       /* Also how NAME starts, up to a dash. */
    /* The MPI that it was built with: its name for users, a part of its version's text that others
     * of the ABI lack, and its library. */
    const char *title, *mark, *soname;
    bool has_writer;
    uint64_t writer_stamp;
    bool wraps[HR_MPI_FUNCTION_COUNT];
    void (*attach)(const struct hr_attachment *);
    /* Tells it that the program has called a function which it does not wrap. */
    void (*miss_call)(void);
};

#endif
