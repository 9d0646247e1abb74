/* The names of a run's profile and spool. */
#include "runtime/core/clock.h"
#include "runtime/core/options.h"
#include "runtime/life/output.h"
#include "runtime/profile/output_name.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void name_output(struct hr_naming *naming, const char *pattern, pid_t pid, const char *tag) {
    char name[PATH_MAX];
    /* If it is too long, opening the spool says so. */
    if (!hr_output_name(pattern, program_invocation_short_name, pid, name))
        snprintf(name, sizeof name, "%s", pattern);
    const char *dot = strrchr(name, '.');
    int stem = (int)(dot && dot > strrchr(name, '/') ? (size_t)(dot - name) : strlen(name));
    if (snprintf(naming->output, sizeof naming->output, "%.*s%s%s", stem, name, tag, name + stem) <
        0)
        *naming->output = '\0';
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return hr_hash(hash, text ? text : "", text ? strlen(text) + 1 : 1);
}

static uint64_t hash_host(uint64_t hash) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return hash_text(hash, host);
}

void hr_name_run(struct hr_naming *naming, const char *tag) {
    int64_t unique[] = {getpid(), hr_nanoseconds(CLOCK_REALTIME)};
    name_output(naming, hr_options()->output, getpid(), tag);
    snprintf(naming->run_id, sizeof naming->run_id, "%08" PRIx32,
             (uint32_t)hash_host(hr_hash(HR_HASH_START, unique, sizeof unique)));
}

/* What the launcher calls the job, if it tells its processes. */
static bool hash_launch(uint64_t *hash) {
    static const char *const names[] = {"PMIX_NAMESPACE", "SLURM_STEP_ID", "PALS_APID",
                                        "PMI_JOBID"};
    bool named = false;
    for (size_t i = 0; i < HR_LENGTH(names); i++) {
        named |= getenv(names[i]) != NULL;
        *hash = hash_text(*hash, getenv(names[i]));
    }
    *hash = hash_text(*hash, getenv("SLURM_JOB_ID"));
    /* Open MPI 4 reuses its 16-bit job names; this key is new each time. */
    *hash = hash_text(*hash, getenv("OMPI_MCA_orte_precondition_transports"));
    return named;
}

void hr_name_run_alone(struct hr_naming *naming, const char *tag) {
    uint64_t hash = HR_HASH_START;
    if (!hash_launch(&hash)) {
        pid_t launcher = getppid();
        hash = hash_host(hr_hash(hash, &launcher, sizeof launcher));
    }
    snprintf(naming->run_id, sizeof naming->run_id, "%08" PRIx32, (uint32_t)hash);

    /* The processes differ in host, time, process id and perhaps program, but must agree. */
    char pattern[PATH_MAX];
    size_t length = 0;
    for (const char *at = hr_options()->output; *at && length + 16 < sizeof pattern; at++) {
        if (*at == '%' && at[1] && strchr("ehpt", at[1])) {
            length =
                (size_t)(stpcpy(pattern + length, *++at == 'e' ? "job" : naming->run_id) - pattern);
            continue;
        }
        if (*at == '%' && at[1])
            pattern[length++] = *at++;
        pattern[length++] = *at;
    }
    pattern[length] = '\0';
    name_output(naming, pattern, (pid_t)(hash % 1000000), tag);
}
