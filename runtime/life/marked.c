#include "runtime/life/marked.h"

#include "runtime/core/small_file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_launcher(const char *name) {
    static const char *const launchers[] = {
        "sh",       "ash",     "bash",    "dash",      "ksh",         "zsh",      "csh",
        "tcsh",     "fish",    "env",     "time",      "timeout",     "nice",     "ionice",
        "nohup",    "setsid",  "stdbuf",  "chrt",      "xargs",       "taskset",  "numactl",
        "setarch",  "unshare", "prlimit", "flock",     "hwloc-bind",  "likwid-*", "mpirun*",
        "mpiexec*", "orterun", "prterun", "srun",      "salloc",      "sbatch",   "aprun",
        "jsrun",    "ibrun",   "flux",    "apptainer", "singularity", "headroom"};
    for (size_t i = 0; i < HR_LENGTH(launchers); i++)
        if (fnmatch(launchers[i], name, 0) == 0)
            return true;
    return false;
}

bool hr_is_marked_program(void) {
    const char *mark = getenv("HEADROOM_RUN");
    return mark && strtol(mark, NULL, 10) == getpid() &&
           !is_launcher(program_invocation_short_name);
}

static const char *ledger_path(void) {
    const char *mark = getenv("HEADROOM_RUN");
    const char *colon = mark ? strchr(mark, ':') : NULL;
    return colon ? colon + 1 : "";
}

bool hr_marked_is_awaited(void) { return hr_is_marked_program() && *ledger_path(); }

bool hr_marked_was_launcher(void) {
    /* Only the marked process's own records can stand before the first of another. */
    static char records[4 * PATH_MAX];
    size_t size = hr_read_file(ledger_path(), records, sizeof records);
    for (size_t at = 0; at < size; at += strlen(records + at) + 1)
        if (records[at] == 'P')
            return true;
    return false;
}

static void add_record(char letter, const char *text, const char *file) {
    int ledger = open(ledger_path(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
    if (ledger < 0)
        return;
    char record[PATH_MAX + NAME_MAX + 2];
    snprintf(record, sizeof record, "%c%s%s%s", letter, text, *file ? "/" : "", file);
    (void)!write(ledger, record, strlen(record) + 1);
    close(ledger);
}

void hr_ledger_add_spool(bool uses_mpi_or_openmp, const char *spool) {
    add_record(uses_mpi_or_openmp ? 'P' : 'T', spool, "");
}

void hr_ledger_add_name(const char *spool, const char *output) {
    add_record('N', spool, basename(output));
}

void hr_ledger_add_failure(const char *cause) { add_record('F', cause, ""); }
