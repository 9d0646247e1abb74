/* Many kernels lack /proc/PID/task/TID/children, so this goes through the list of all processes. */
#include "runtime/probes/descendants.h"

#include "runtime/base/memory.h"
#include "runtime/base/small_file.h"
#include "runtime/probes/grandchildren.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_PROCESSES = 1 << 15 };
/* Fields of /proc/PID/stat, as proc(5) numbers them. The four CPU times follow each other. */
enum { NAME_FIELD = 2, PARENT_FIELD = 4, FIRST_TIME_FIELD = 14, EXIT_SIGNAL_FIELD = 38 };

struct census {
    char entries[8192];
    size_t count;
    struct process {
        pid_t pid, parent;
        int64_t clock_ticks;
    } processes[MAX_PROCESSES]; /* By rising id, as /proc lists them. */
};

/* Open MPI starts one for a program that no launcher started. */
static bool is_mpi_daemon(const char *stat) {
    return strstr(stat, " (orted) ") || strstr(stat, " (prte) ") || strstr(stat, " (prted) ");
}

static void add_process(struct census *census, pid_t pid) {
    char path[32], stat[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    hr_read_file(path, stat, sizeof stat);
    const char *name_end = strrchr(stat, ')');
    /* The go-between of our helpers does not signal its end. */
    if (hr_field_after(name_end, EXIT_SIGNAL_FIELD - NAME_FIELD) != SIGCHLD || is_mpi_daemon(stat))
        return;
    struct process *process = &census->processes[census->count++];
    *process = (struct process){pid, (pid_t)hr_field_after(name_end, PARENT_FIELD - NAME_FIELD), 0};
    for (int field = FIRST_TIME_FIELD; field < FIRST_TIME_FIELD + 4; field++)
        process->clock_ticks += hr_field_after(name_end, field - NAME_FIELD);
}

/* Reading each would be slow. A descendant has a higher id than ours unless the ids have wrapped
 * round, and nearly always shares our session. */
static void list_candidates(struct census *census) {
    pid_t self = getpid(), session = getsid(0);
    long folder = syscall(SYS_openat, AT_FDCWD, "/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC), got;
    if (folder < 0)
        return;
    while ((got = syscall(SYS_getdents64, folder, census->entries, sizeof census->entries)) > 0)
        for (long at = 0; at < got && census->count < MAX_PROCESSES;) {
            const struct dirent64 *entry = (const void *)(census->entries + at);
            pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
            if (pid > self || (pid > 0 && pid < self && getsid(pid) == session))
                add_process(census, pid);
            at += entry->d_reclen;
        }
    syscall(SYS_close, folder);
}

static int compare_pid(const void *wanted, const void *process) {
    return *(const pid_t *)wanted - ((const struct process *)process)->pid;
}

enum kinship { STRANGER, DESCENDANT, ORPHAN };

static enum kinship kinship_of(const struct census *census, const struct process *process,
                               pid_t self) {
    enum kinship kinship = STRANGER;
    /* The bound is for ids that were reused while the list was read. */
    for (size_t steps = 0; process && steps < census->count; steps++) {
        if (process->parent == self)
            return DESCENDANT;
        if (hr_is_grandchild(process->pid))
            kinship = ORPHAN;
        process = bsearch(&process->parent, census->processes, census->count, sizeof *process,
                          compare_pid);
    }
    return kinship;
}

int64_t hr_descendants_cpu_ns(bool *has_orphans) {
    struct census *census = hr_allocate(sizeof *census);
    if (!census)
        return 0;
    list_candidates(census);
    int64_t clock_ticks = 0;
    pid_t self = getpid();
    for (size_t i = 0; i < census->count; i++) {
        enum kinship kinship = kinship_of(census, &census->processes[i], self);
        clock_ticks += kinship != STRANGER ? census->processes[i].clock_ticks : 0;
        *has_orphans |= kinship == ORPHAN;
    }
    hr_deallocate(census, sizeof *census);
    return clock_ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}
