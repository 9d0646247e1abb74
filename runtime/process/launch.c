#include "runtime/process/launch.h"

#include "runtime/base/clock.h"
#include "runtime/base/small_file.h"
#include "runtime/format/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t hash_text(uint64_t hash, const char *text) {
    return hr_hash(hash, text ? text : "", text ? strlen(text) + 1 : 1);
}

static uint64_t hash_variables(uint64_t hash, const char *const *names) {
    for (; *names; names++)
        hash = hash_text(hash, getenv(*names));
    return hash;
}

static uint64_t hash_local_process(pid_t pid) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return hash_text(hr_hash(HR_HASH_START, &pid, sizeof pid), host);
}

uint64_t hr_identify_process(void) {
    int64_t now = hr_nanoseconds(CLOCK_REALTIME);
    return hr_hash(hash_local_process(getpid()), &now, sizeof now);
}

static size_t read_about(pid_t pid, const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return hr_read_file(path, text, size);
}

/* The word after `option` in a command line whose words end in NUL, or NULL. */
static const char *value_of(const char *option, const char *words, size_t size) {
    for (const char *word = words; word < words + size; word += strlen(word) + 1)
        if (strcmp(word, option) == 0 && word + strlen(word) + 1 < words + size)
            return word + strlen(word) + 1;
    return NULL;
}

/* MPICH's launcher puts no name for the job in the environment. But its proxy on each node, from
 * which the ranks descend, has the launcher's address and the world's number as arguments. Intel's
 * variant has variables in their place. */
static bool identify_hydra(uint64_t *hash) {
    enum { MOST_WRAPPERS = 16 };
    char text[4096];
    pid_t ancestor = getenv("MPI_LOCALRANKID") ? getppid() : 0;
    for (int depth = 0; depth < MOST_WRAPPERS && ancestor > 1; depth++) {
        size_t size = read_about(ancestor, "cmdline", text, sizeof text);
        if (strstr(text, "pmi_proxy")) {
            const char *address = value_of("--control-port", text, size);
            if (address)
                *hash = hash_text(hash_text(*hash, address), value_of("--pgid", text, size));
            else if (getenv("I_MPI_HYDRA_UUID"))
                *hash = hash_variables(
                    *hash, (const char *[]){"I_MPI_HYDRA_UUID", "HYDRA_BSTRAP_PGID", NULL});
            else
                *hash = hash_local_process(ancestor);
            return true;
        }
        read_about(ancestor, "status", text, sizeof text);
        ancestor = (pid_t)hr_number_after(text, "\nPPid");
    }
    return false;
}

/* Each launcher passes on the variables of those around it, so the innermost has to be found: an
 * mpirun in a batch job starts its remote ranks, and only those, inside a Slurm step. */
struct hr_launch_id hr_identify_launch(int rank) {
    struct hr_launch_id id = {HR_HASH_START, false};
    const char *pmix = getenv("PMIX_NAMESPACE"), *task = getenv("SLURM_PROCID");
    if (identify_hydra(&id.hash)) {
        /* Where ports come from a fixed range, one job after another has the same address. */
        id.hash = hash_variables(
            id.hash, (const char *[]){"PMI_SIZE", "SLURM_JOB_ID", "SLURM_RESTART_COUNT", NULL});
        return id;
    }
    if (pmix && strncmp(pmix, "slurm.", strlen("slurm.")) != 0) {
        /* Open MPI 4 reuses its 16-bit job names, but its key is new each time. */
        id.hash = hash_variables(
            id.hash,
            (const char *[]){"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", NULL});
    } else if (getenv("PALS_APID") || getenv("PMI_JOBID") || getenv("FLUX_JOB_ID") ||
               (getenv("SLURM_STEP_ID") && task && strtol(task, NULL, 10) == rank)) {
        /* A requeued job keeps its id, and counts its steps from 0 again. */
        id.hash = hash_variables(id.hash, (const char *[]){"PALS_APID", "PMI_JOBID", "FLUX_JOB_ID",
                                                           "SLURM_JOB_ID", "SLURM_STEP_ID",
                                                           "SLURM_RESTART_COUNT", NULL});
        id.by_srun = getenv("SLURM_STEP_ID") != NULL;
    } else {
        id.hash = hash_local_process(getppid());
    }
    return id;
}
