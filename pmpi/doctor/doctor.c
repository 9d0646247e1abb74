/* For `headroom doctor`.
 *
 *     headroom-mpi                    lists the plugins
 *     headroom-mpi TOPIC LIBRARY...   says which would serve the first of those MPIs that loads
 */
#include "pmpi/dispatch/plugins.h"
#include "runtime/programs/private_program.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOW_TO_ADD "Build one with -DHEADROOM_PLUGINS_ONLY=ON -DHEADROOM_MPI=/path/to/mpicc"

static const char *served_by(const struct hr_mpi_plugin *plugin) {
    static const char *const families[][2] = {{"openmpi", "Open MPI 3 to 5"},
                                              {"mpich", "MPICH, Intel MPI, MVAPICH and Cray MPICH"},
                                              {"standard1", "any MPI with the standard ABI"}};
    for (size_t i = 0; i < HR_LENGTH(families); i++)
        if (strcmp(plugin->abi, families[i][0]) == 0)
            return families[i][1];
    return "that MPI alone";
}

static bool loads_writer(const struct hr_mpi_plugin *plugin, const char *file,
                         struct hr_error *error) {
    const uint64_t *stamp = hr_load_plugin(file, "hr_writer_stamp", error);
    return stamp && (*stamp == plugin->writer_stamp ||
                     hr_fail(error, "it was built for another MPI or another version of Headroom"));
}

enum { IS_USABLE = 1, HAS_WRITER = 2 };

static int describe_plugin(const char *name) {
    char topic[NAME_MAX + 16], writer[NAME_MAX + 16];
    struct hr_error error;
    snprintf(topic, sizeof topic, "MPI plugin %s", name);
    snprintf(writer, sizeof writer, "mpi/%s/writer.so", name);
    const struct hr_mpi_plugin *plugin = hr_open_plugin(name, &error);
    if (!plugin) {
        hr_print_check(topic, "missing", "%s", error.message);
        return 0;
    }
    bool writes = plugin->has_writer && loads_writer(plugin, writer, &error);
    if (plugin->has_writer && !writes)
        hr_print_check(topic, "limited", "for %s; built with %s. Its writer does not load here: %s",
                       served_by(plugin), plugin->title, error.message);
    else
        hr_print_check(topic, "ok", "for %s; built with %s and %s parallel HDF5", served_by(plugin),
                       plugin->title, writes ? "its" : "no");
    return IS_USABLE | (writes ? HAS_WRITER : 0);
}

/* Each writer brings its MPI, and two cannot share a process. */
static int describe_apart(const char *name) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        int facts = describe_plugin(name);
        fflush(stdout);
        _exit(facts);
    }
    int status = 0;
    if (child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status))
        return WEXITSTATUS(status);
    hr_print_check("MPI plugin", "missing", "the trial of %s failed", name);
    return 0;
}

static void list_plugins(void) {
    struct dirent **folders;
    int count = hr_list_plugins(&folders), usable = 0, writers = 0;
    for (int i = 0; i < count; i++) {
        int facts = describe_apart(folders[i]->d_name);
        usable += (facts & IS_USABLE) != 0;
        writers += (facts & HAS_WRITER) != 0;
        free(folders[i]);
    }
    free(folders);
    if (!usable) {
        hr_print_check("MPI", "missing", "there is no plugin. " HOW_TO_ADD);
        return;
    }
    hr_print_check("MPI", "ok", "each program gets the plugin for its MPI, out of %d", usable);
    if (writers == usable)
        hr_print_check("Parallel HDF5", "ok", "ranks can write the profile together");
    else
        hr_print_check("Parallel HDF5", "limited",
                       "%d of %d plugins lack it, so one rank makes their profiles from the spool",
                       usable - writers, usable);
}

static void describe_choice(const char *topic, const struct hr_mpi_library *library) {
    static struct hr_chosen_plugin chosen;
    struct hr_error error;
    if (!hr_choose_plugin(library, &chosen, &error)) {
        hr_print_check(topic, "missing", "uses %s (%s), %s. " HOW_TO_ADD, library->version,
                       library->file, error.message);
        return;
    }
    char gap[128] = "";
    if (chosen.unwrapped)
        snprintf(gap, sizeof gap,
                 ". That does not measure %d of its functions, as a newer one would",
                 chosen.unwrapped);
    hr_print_check(topic, chosen.unwrapped ? "limited" : "ok",
                   "uses %s (%s), and gets the plugin %s%s. %s", library->version, library->file,
                   chosen.name, gap,
                   *chosen.writer && loads_writer(chosen.plugin, chosen.writer, &error)
                       ? "Ranks can write the profile together"
                       : "One rank makes the profile from the spool");
}

static void describe_first(const char *topic, char **files) {
    static struct hr_mpi_library library;
    for (; *files; files++) {
        void *handle = dlopen(*files, RTLD_LAZY);
        void *landmark = handle ? dlsym(handle, HR_MPI_LANDMARK) : NULL;
        if (landmark && hr_identify_mpi(landmark, &library)) {
            describe_choice(topic, &library);
            return;
        }
    }
    const char *cause = dlerror();
    hr_print_check(topic, "limited", "its MPI library does not load here: %s", cause ? cause : "");
}

int main(int argc, char **argv) {
    const char *runtime = hr_beside_program("../libheadroom.so");
    hr_set_library_path(runtime);
    if (!dlopen(runtime, RTLD_NOW))
        hr_print_check(argc > 2 ? argv[1] : "MPI", "missing", "%s", dlerror());
    else if (argc > 2)
        describe_first(argv[1], argv + 2);
    else
        list_plugins();
    /* Some MPIs' destructors expect to have been initialised. */
    fflush(stdout);
    _exit(0);
}
