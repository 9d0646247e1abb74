#include "postproc/launch/mpi_library.h"

#include "postproc/launch/preload.h"
#include "runtime/format/launchers.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

static char *output_of(const char *program, const char *argument) {
    char *out = NULL;
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");
    environment = g_environ_setenv(environment, "LC_ALL", "C", TRUE);
    g_spawn_sync(NULL, (char *[]){(char *)program, (char *)argument, NULL}, environment,
                 G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &out, NULL, NULL,
                 NULL);
    return out ? out : g_strdup("");
}

/* By the same symbol as the runtime goes by. */
static bool is_mpi(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    elf_version(EV_CURRENT);
    Elf *elf = descriptor < 0 ? NULL : elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool found = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; !found && gelf_getsym(symbols, i, &symbol); i++)
            found =
                symbol.st_shndx != SHN_UNDEF &&
                g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), "PMPI_Get_version") == 0;
    }
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    return found;
}

static bool add_linked(GStrvBuilder *libraries, const char *program, struct hr_error *error) {
    const char *obstacle = hr_preload_obstacle(program);
    if (obstacle)
        return hr_fail(error, "%s, so it cannot be profiled", obstacle);
    if (is_mpi(program)) {
        g_strv_builder_add(libraries, program);
        return true;
    }
    g_autofree char *listing = output_of("ldd", program);
    g_autoptr(GRegex) pattern = g_regex_new("^\t(?:(.+) => )?(not found|(/.+) \\(0x\\w+\\))$",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    hr_fail(error, "links no MPI. One that it loads as it runs gets its plugin then");
    for (g_regex_match(pattern, listing, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *file = g_match_info_fetch(match, 3);
        if (!file || !*file) {
            hr_fail(error, "needs %s, which is not found here", name);
        } else if (is_mpi(file)) {
            g_strv_builder_add(libraries, file);
            return true;
        }
    }
    return false;
}

/* A launcher does not link MPI, but lies in the same tree, or else uses the system's. */
static bool add_of_launcher(GStrvBuilder *libraries, const char *launcher, struct hr_error *error) {
    static const char *const of_open_mpi[] = {"libmpi.so.40", "libmpi.so", NULL};
    static const char *const of_hydra[] = {"libmpi.so.12", "libmpich.so.12", NULL};
    static const char *const folders[] = {"../lib", "../lib64", "../lib/release"};
    enum hr_launcher_name kind = hr_launcher_named(launcher);
    g_autofree char *version = kind < HR_SRUN ? output_of(launcher, "--version") : g_strdup("");
    const char *const *names = strstr(version, "Open MPI") || strstr(version, "OpenRTE")
                                   ? of_open_mpi
                               : strstr(version, "HYDRA") || strstr(version, "Intel") ? of_hydra
                                                                                      : NULL;
    if (!names)
        return hr_fail(error, "does not say which MPI it is for. Name a program instead");
    g_autofree char *real = realpath(launcher, NULL);
    g_autofree char *bin = g_path_get_dirname(real ? real : launcher);
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        for (const char *const *name = names; *name; name++) {
            g_autofree char *joined = g_build_filename(bin, folders[i], *name, NULL);
            g_autofree char *file = g_canonicalize_filename(joined, NULL);
            g_strv_builder_add(libraries, file);
        }
    g_strv_builder_addv(libraries, (const char **)names);
    return true;
}

GStrv hr_mpi_libraries_of(const char *path, struct hr_error *error) {
    g_autoptr(GStrvBuilder) libraries = g_strv_builder_new();
    bool found = (hr_starts_ranks(path) ? add_of_launcher : add_linked)(libraries, path, error);
    return found ? g_strv_builder_end(libraries) : NULL;
}
