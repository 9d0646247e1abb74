#include "runtime/process/run_command.h"

#include "runtime/base/clock.h"
#include "runtime/base/small_file.h"
#include "runtime/format/launchers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool wants_any(const char *value) { return value && strcmp(value, "any") == 0; }

bool hr_is_too_slight(void) {
    enum { LEAST_CPU_NS = 100000000 };
    return wants_any(getenv("HEADROOM_RUN")) &&
           hr_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) < LEAST_CPU_NS;
}

bool hr_is_launched_by_run(void) {
    const char *value = getenv("HEADROOM_RUN");
    return value && (strtol(value, NULL, 10) == getpid() || wants_any(value)) &&
           hr_launcher_named(program_invocation_short_name) == HR_NO_LAUNCHER;
}

static const char *ledger_path(void) {
    const char *value = getenv("HEADROOM_RUN");
    const char *colon = value ? strchr(value, ':') : NULL;
    return colon ? colon + 1 : "";
}

bool hr_run_finishes_profile(void) { return hr_is_launched_by_run() && *ledger_path(); }

bool hr_only_launched_others(void) {
    /* Only this process's own records can stand before the first of another. */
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
