#include "postproc/launch/preload.h"

#include "postproc/util/paths.h"
#include "runtime/format/launchers.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

char *hr_runtime_path(const char *relative, struct hr_error *error) {
    g_autofree char *path = hr_installed_path(relative);
    if (access(path, R_OK) == 0)
        return g_steal_pointer(&path);
    hr_fail(error,
            "the runtime is not installed (%s: %m). This Headroom can read profiles, but to make "
            "them it must be built with -DHEADROOM_RUNTIME=ON",
            path);
    return NULL;
}

static void append_to(char ***environment, const char *name, const char *separator,
                      const char *more) {
    const char *old = g_environ_getenv(*environment, name);
    g_autofree char *value = old && *old ? g_strjoin(separator, old, more, NULL) : g_strdup(more);
    *environment = g_environ_setenv(*environment, name, value, TRUE);
}

bool hr_add_preload(char ***environment, struct hr_error *error) {
    g_autofree char *library = hr_runtime_path("lib/libheadroom.so", error);
    if (!library)
        return false;
    const char *preloaded = g_environ_getenv(*environment, "LD_PRELOAD");
    if (preloaded && strstr(preloaded, library))
        return true;
    /* A site may preload another install, and two in one process would measure each other. */
    if (preloaded && strstr(preloaded, "libheadroom.so")) {
        g_autoptr(GRegex) other =
            g_regex_new("(^|[: ]+)([^: ]*/)?libheadroom\\.so(?=$|[: ])", G_REGEX_RAW, 0, NULL);
        g_autofree char *rest = g_regex_replace_literal(other, preloaded, -1, 0, "", 0, NULL);
        *environment = g_environ_setenv(*environment, "LD_PRELOAD", rest, TRUE);
    }
    if (strpbrk(library, ":;$"))
        return hr_fail(error,
                       "the loader cannot preload %s, because it gives : ; and $ in a path a "
                       "meaning of their own. Move Headroom to a folder without them",
                       library);
    /* A space splits LD_PRELOAD, but not the search path. */
    if (strchr(library, ' ')) {
        g_autofree char *folder = g_path_get_dirname(library);
        append_to(environment, "LD_LIBRARY_PATH", ":", folder);
    }
    append_to(environment, "LD_PRELOAD", ":", strchr(library, ' ') ? "libheadroom.so" : library);
    return true;
}

static GPtrArray *names_to_forward(char **environment) {
    GPtrArray *names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_ptr_array_add(names, g_strdup("LD_PRELOAD"));
    g_ptr_array_add(names, g_strdup("HEADROOM_RUN"));
    if (!strstr(g_environ_getenv(environment, "LD_PRELOAD"), "/libheadroom.so"))
        g_ptr_array_add(names, g_strdup("LD_LIBRARY_PATH"));
    for (char **entry = environment; *entry; entry++)
        if (g_str_has_prefix(*entry, "HEADROOM_") && !g_str_has_prefix(*entry, "HEADROOM_RUN="))
            g_ptr_array_add(names, g_strndup(*entry, strcspn(*entry, "=")));
    return names;
}

static bool is_open_mpi_launcher(const char *program) {
    g_autofree char *found = g_find_program_in_path(program);
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    if (!real)
        return false;
    g_autofree char *folder = g_path_get_dirname(real);
    g_autofree char *companion = g_build_filename(folder, "ompi_info", NULL);
    enum hr_launcher_name name = hr_launcher_named(real);
    return name == HR_OPEN_MPI_LAUNCHER ||
           (name == HR_MPIRUN && g_file_test(companion, G_FILE_TEST_EXISTS));
}

/* Open MPI takes a list of variables either as -x options or as this parameter, never as both. */
#define OPEN_MPI_LIST "mca_base_env_list"

static GStrv forward_by_mpirun(char **command, char **names) {
    g_autofree char *list = g_strjoinv(";", names);
    bool has_list = g_strv_contains((const char *const *)command, OPEN_MPI_LIST);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **word = command; *word; word++) {
        bool is_list = word > command && strcmp(word[-1], OPEN_MPI_LIST) == 0;
        g_autofree char *longer = is_list ? g_strjoin(";", *word, list, NULL) : NULL;
        g_strv_builder_add(words, is_list ? longer : *word);
        bool starts_program = word == command || strcmp(*word, ":") == 0;
        for (char **name = names; starts_program && !has_list && *name; name++)
            g_strv_builder_add_many(words, "-x", *name, NULL);
    }
    return g_strv_builder_end(words);
}

/* For an mpirun further down, which may have -x options: the lists that mix with those, in Open MPI
 * 4 and in Open MPI 5. */
#define OPEN_MPI_4_LIST "OMPI_MCA_" OPEN_MPI_LIST "_internal"
#define OPEN_MPI_5_LIST "PMIX_MCA_pmdl_ompi_include_envars"
#define OPEN_MPI_5_DEFAULT "OMPI_*,OPAL_*"

/* srun forwards everything unless it is told otherwise. MPICH's launcher always does. */
static void forward_by_srun(char **names, char ***environment) {
    g_autofree char *commas = g_strjoinv(",", names);
    const char *exported = g_environ_getenv(*environment, "SLURM_EXPORT_ENV");
    if (exported && g_ascii_strcasecmp(exported, "NONE") == 0)
        *environment = g_environ_setenv(*environment, "SLURM_EXPORT_ENV", commas, TRUE);
    else if (exported && g_ascii_strncasecmp(exported, "ALL", 3) != 0)
        append_to(environment, "SLURM_EXPORT_ENV", ",", commas);
}

void hr_forward_by_environment(char **names, char ***environment) {
    g_autofree char *commas = g_strjoinv(",", names), *semicolons = g_strjoinv(";", names);
    forward_by_srun(names, environment);
    if (g_environ_getenv(*environment, "OMPI_MCA_" OPEN_MPI_LIST)) {
        append_to(environment, "OMPI_MCA_" OPEN_MPI_LIST, ";", semicolons);
        return;
    }
    append_to(environment, OPEN_MPI_4_LIST, ";", semicolons);
    *environment = g_environ_setenv(*environment, OPEN_MPI_5_LIST, OPEN_MPI_5_DEFAULT, FALSE);
    append_to(environment, OPEN_MPI_5_LIST, ",", commas);
}

char *hr_forwarding_script(char **names) {
    g_autofree char *commas = g_strjoinv(",", names), *semicolons = g_strjoinv(";", names);
    GString *script = g_string_new("if [ -n \"${@list+set}\" ]; then\n"
                                   "    export @list=\"${@list:+$@list;}@semicolons\"\n"
                                   "else\n"
                                   "    export @four=\"${@four:+$@four;}@semicolons\"\n"
                                   "    export @five=\"${@five:-" OPEN_MPI_5_DEFAULT "},@commas\"\n"
                                   "fi\n"
                                   "case ${SLURM_EXPORT_ENV-ALL} in\n"
                                   "[Aa][Ll][Ll]*) ;;\n"
                                   "'' | [Nn][Oo][Nn][Ee]) export SLURM_EXPORT_ENV=@commas ;;\n"
                                   "*) export SLURM_EXPORT_ENV=\"$SLURM_EXPORT_ENV,@commas\" ;;\n"
                                   "esac\n");
    g_string_replace(script, "@list", "OMPI_MCA_" OPEN_MPI_LIST, 0);
    g_string_replace(script, "@four", OPEN_MPI_4_LIST, 0);
    g_string_replace(script, "@five", OPEN_MPI_5_LIST, 0);
    g_string_replace(script, "@commas", commas, 0);
    g_string_replace(script, "@semicolons", semicolons, 0);
    return g_string_free(script, FALSE);
}

GStrv hr_forward_to_ranks(char **command, char ***environment) {
    g_autoptr(GPtrArray) forwarded = names_to_forward(*environment);
    char **names = (char **)forwarded->pdata;
    if (!g_environ_getenv(*environment, "OMPI_MCA_" OPEN_MPI_LIST) &&
        is_open_mpi_launcher(command[0])) {
        forward_by_srun(names, environment);
        return forward_by_mpirun(command, names);
    }
    hr_forward_by_environment(names, environment);
    return g_strdupv(command);
}

static const char *obstacle_in_elf(Elf *elf) {
    size_t count;
    if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &count) != 0)
        return NULL;
    if (gelf_getclass(elf) != ELFCLASS64)
        return "is a 32-bit program";
    GElf_Phdr header;
    for (size_t i = 0; i < count; i++)
        if (gelf_getphdr(elf, (int)i, &header) && header.p_type == PT_INTERP)
            return NULL;
    return "is statically linked";
}

const char *hr_preload_obstacle(const char *program) {
    g_autofree char *path = g_find_program_in_path(program);
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return NULL;
    if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
        ((status.st_mode & S_ISGID) && status.st_gid != getgid()))
        return "is setuid or setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    const char *obstacle = obstacle_in_elf(elf);
    elf_end(elf);
    close(descriptor);
    return obstacle;
}
