#include "runtime/process/description.h"

#include "runtime/base/option_values.h"
#include "runtime/base/options.h"
#include "runtime/base/small_file.h"
#include "runtime/base/this_process.h"
#include "runtime/format/batch_job.h"
#include "runtime/format/quote.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char words[HR_MAX_TEXT];
static size_t word_bytes;

void hr_note_command(char *const *arguments) {
    if (word_bytes > 0)
        return;
    for (; *arguments && word_bytes < sizeof words - 1; arguments++) {
        size_t length = strnlen(*arguments, sizeof words - 1 - word_bytes);
        memcpy(words + word_bytes, *arguments, length);
        word_bytes += length + 1;
    }
}

static const char *command_line(struct hr_profile *profile) {
    enum { SMALLEST_WORD = 8 };
    char line[HR_MAX_TEXT] = "";
    size_t length = 0;
    /* Another library's constructor may start the measurement before ours has run. */
    if (word_bytes == 0)
        word_bytes = hr_read_file("/proc/self/cmdline", words, sizeof words);
    for (size_t at = 0; at < word_bytes && length + SMALLEST_WORD < sizeof line;
         at += strlen(words + at) + 1) {
        if (length)
            line[length++] = ' ';
        length += hr_shell_quote(words + at, line + length, sizeof line - length);
    }
    return hr_profile_text(profile, line);
}

static bool matches(const char *name, const char *const *patterns, int flags) {
    while (*patterns && fnmatch(*patterns, name, flags) != 0)
        patterns++;
    return *patterns;
}

static bool is_recorded(const char *name) {
    static const char *const settings[] = {"OMP_*",
                                           "GOMP_*",
                                           "KMP_*",
                                           "*_NUM_THREADS",
                                           "OMPI_MCA_*",
                                           "MPICH_*",
                                           "MPIR_CVAR_*",
                                           "I_MPI_*",
                                           "MV2_*",
                                           "UCX_*",
                                           "FI_*",
                                           "HEADROOM_*",
                                           "MALLOC_*",
                                           "TCMALLOC_*",
                                           "MIMALLOC_*",
                                           "JE_MALLOC_CONF",
                                           "TBB_MALLOC_*",
                                           "HUGETLB_*",
                                           "GLIBC_TUNABLES",
                                           "OPENBLAS_CORETYPE",
                                           "CONDA_PREFIX",
                                           "LD_PRELOAD",
                                           "SLURM_JOB_ID",
                                           "SLURM_JOB_NAME",
                                           "SLURM_JOB_NODELIST",
                                           "SLURM_JOB_PARTITION",
                                           "SLURM_ARRAY_*",
                                           "SLURM_NTASKS*",
                                           "SLURM_CPUS_PER_TASK",
                                           "SLURM_CPU_BIND",
                                           "SLURM_MPI_TYPE",
                                           "SLURM_DISTRIBUTION",
                                           NULL};
    /* Secrets, and what launchers set for their own use, which includes addresses and keys. */
    static const char *const private[] = {"*KEY*",
                                          "*TOKEN*",
                                          "*SECRET*",
                                          "*PASS[WP]*",
                                          "*_PASS",
                                          "*_PWD",
                                          "*AUTH*",
                                          "*CRED*",
                                          "*_URI*",
                                          "OMPI_MCA_orte_*",
                                          "OMPI_MCA_ess*",
                                          "OMPI_MCA_pmix*",
                                          "OMPI_MCA_initial_wdir",
                                          "OMPI_MCA_mca_base_env_list*",
                                          "HEADROOM_RUN",
                                          "HEADROOM_JOB",
                                          NULL};
    return matches(name, settings, 0) && !matches(name, private, FNM_CASEFOLD);
}

static void add_settings(struct hr_profile *profile) {
    for (char **variable = environ; variable && *variable; variable++) {
        char name[128];
        int length = (int)strcspn(*variable, "=");
        snprintf(name, sizeof name, "%.*s", length, *variable);
        struct hr_setting *row =
            (*variable)[length] && is_recorded(name) ? HR_ADD(profile, settings) : NULL;
        if (row)
            *row = (struct hr_setting){hr_profile_text(profile, name),
                                       hr_profile_text(profile, *variable + length + 1)};
    }
}

/* Reports read some of these, and cannot tell them from variables. */
static void add_sites_settings(struct hr_profile *profile) {
    for (enum hr_option option = 0; option < HR_OPTION_COUNT; option++) {
        const struct hr_option_source *source = &hr_options()->sources[option];
        /* Profiles get passed around, and this one names other people. */
        bool is_kept = source->from == HR_BY_SITE && option != HR_OPTION_SKIP_USERS;
        struct hr_setting *row = is_kept ? HR_ADD(profile, settings) : NULL;
        char name[64], value[PATH_MAX];
        snprintf(name, sizeof name, "HEADROOM_%s", source->name);
        if (row && !hr_parse_plain(source->value, value))
            *row = (struct hr_setting){hr_profile_text(profile, name),
                                       hr_profile_text(profile, value)};
    }
}

void hr_describe_run(struct hr_profile *profile) {
    const struct hr_options *options = hr_options();
    struct hr_run *run = HR_ADD(profile, run);
    if (!run)
        return;
    run->tool_version = HR_VERSION;
    run->kind = "timed";
    run->name = options->name;
    run->comment = options->comment;
    run->command = command_line(profile);
    hr_describe_batch_job(profile, run);
    run->start_unix_s = hr_process_start_unix_s();
    run->sample_period_s = options->sample_period_s;
    add_sites_settings(profile);
    add_settings(profile);
}

void hr_node_name(char *name, size_t size) {
    /* Slurm's name is the one that users know. Hydra copies it to every node, where it is wrong. */
    const char *slurm_name = getenv("MPI_LOCALRANKID") ? NULL : getenv("SLURMD_NODENAME");
    if (slurm_name && *slurm_name)
        snprintf(name, size, "%s", slurm_name);
    else
        gethostname(name, size - 1);
}
