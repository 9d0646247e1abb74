#include "runtime/machine/usage.h"

#include "runtime/core/clock.h"
#include "runtime/core/small_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FILE_BYTES = 4096 };

static const char *task_file(pid_t tid, const char *name, char text[FILE_BYTES]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    hr_read_file(path, text, FILE_BYTES);
    return text;
}

/* The number after `skipped` spaces, or -1. */
static int64_t field(const char *text, int skipped) {
    for (; text && skipped > 0; skipped--)
        text = (text = strchr(text, ' ')) ? text + 1 : NULL;
    return text && *text ? strtoll(text, NULL, 10) : -1;
}

/* Every thread reads itself as it ends, so that way avoids the two slowest files. */
static int read_own_scheduling(int64_t now[HR_USAGE_KINDS]) {
    struct rusage own = {0};
    getrusage(RUSAGE_THREAD, &own);
    now[HR_VOLUNTARY_SWITCHES] = own.ru_nvcsw;
    now[HR_INVOLUNTARY_SWITCHES] = own.ru_nivcsw;
    now[HR_MINOR_FAULTS] = own.ru_minflt;
    now[HR_MAJOR_FAULTS] = own.ru_majflt;
    return sched_getcpu();
}

static int read_other_scheduling(pid_t tid, int64_t now[HR_USAGE_KINDS], char text[FILE_BYTES]) {
    task_file(tid, "status", text);
    now[HR_VOLUNTARY_SWITCHES] = hr_number_after(text, "\nvoluntary_ctxt_switches");
    now[HR_INVOLUNTARY_SWITCHES] = hr_number_after(text, "\nnonvoluntary_ctxt_switches");
    /* proc(5) numbers the fields; the second is the name, which may hold spaces. */
    const char *name_end = strrchr(task_file(tid, "stat", text), ')');
    now[HR_MINOR_FAULTS] = field(name_end, 10 - 2);
    now[HR_MAJOR_FAULTS] = field(name_end, 12 - 2);
    return (int)field(name_end, 39 - 2);
}

void hr_usage_begin_life(struct hr_usage *usage) {
    memset(usage->last, 0, sizeof usage->last);
    usage->own_bytes_read = &hr_own_bytes_read;
}

void hr_usage_account(struct hr_usage *usage, pid_t tid, clockid_t cpu_clock, bool counts) {
    int64_t now[HR_USAGE_KINDS];
    char text[FILE_BYTES];
    now[HR_CPU_NS] = hr_nanoseconds(cpu_clock);
    if (now[HR_CPU_NS] < 0)
        return;
    usage->last_pu =
        tid == gettid() ? read_own_scheduling(now) : read_other_scheduling(tid, now, text);
    if (now[HR_VOLUNTARY_SWITCHES] + now[HR_INVOLUNTARY_SWITCHES] == 0) {
        /* It never left its CPU. That is usual for a short thread, which these files would slow. */
        now[HR_RUNNABLE_NS] = now[HR_MIGRATIONS] = 0;
    } else {
        now[HR_RUNNABLE_NS] = field(task_file(tid, "schedstat", text), 1);
        now[HR_MIGRATIONS] = hr_number_after(task_file(tid, "sched", text), "se.nr_migrations");
    }
    int64_t ours = HR_LOAD(*usage->own_bytes_read);
    now[HR_READ_BYTES] = hr_number_after(task_file(tid, "io", text), "rchar") - ours;
    now[HR_WRITTEN_BYTES] = hr_number_after(text, "wchar");
    for (int kind = 0; kind < HR_USAGE_KINDS; kind++) {
        if (now[kind] < 0)
            continue;
        usage->known[kind] = true;
        usage->total[kind] += counts ? hr_max(0, now[kind] - usage->last[kind]) : 0;
        usage->last[kind] = now[kind];
    }
    usage->binding = (struct hr_binding){0};
    hr_binding_add_thread(&usage->binding, tid);
}

static int64_t count_of(const struct hr_usage *usage, enum hr_usage_kind kind) {
    return usage->known[kind] ? usage->total[kind] : -1;
}

void hr_usage_describe(const struct hr_usage *usage, struct hr_profile *profile,
                       struct hr_thread *row) {
    row->cpu_s = 1e-9 * (double)usage->total[HR_CPU_NS];
    row->runnable_s =
        usage->known[HR_RUNNABLE_NS] ? 1e-9 * (double)usage->total[HR_RUNNABLE_NS] : NAN;
    row->voluntary_switches = count_of(usage, HR_VOLUNTARY_SWITCHES);
    row->involuntary_switches = count_of(usage, HR_INVOLUNTARY_SWITCHES);
    row->minor_faults = count_of(usage, HR_MINOR_FAULTS);
    row->major_faults = count_of(usage, HR_MAJOR_FAULTS);
    row->read_bytes = count_of(usage, HR_READ_BYTES);
    row->written_bytes = count_of(usage, HR_WRITTEN_BYTES);
    row->migrations = count_of(usage, HR_MIGRATIONS);
    row->binding = hr_binding_text(&usage->binding, profile);
}

void hr_binding_add(struct hr_binding *binding, const struct hr_binding *more) {
    CPU_OR_S(sizeof *binding, binding->sets, binding->sets, more->sets);
}

void hr_binding_add_thread(struct hr_binding *binding, pid_t tid) {
    struct hr_binding allowed;
    if (sched_getaffinity(tid, sizeof allowed, allowed.sets) == 0)
        hr_binding_add(binding, &allowed);
}

const char *hr_binding_text(const struct hr_binding *binding, struct hr_profile *profile) {
    enum { LONGEST_RANGE = 16 };
    char text[HR_MAX_TEXT] = "";
    int length = 0;
    for (size_t pu = 0; pu < 8 * sizeof *binding && length < HR_MAX_TEXT - LONGEST_RANGE; pu++) {
        if (!CPU_ISSET_S(pu, sizeof *binding, binding->sets))
            continue;
        size_t first = pu;
        while (CPU_ISSET_S(pu + 1, sizeof *binding, binding->sets))
            pu++;
        length += snprintf(text + length, LONGEST_RANGE, length ? ",%zu" : "%zu", first);
        if (pu > first)
            length += snprintf(text + length, LONGEST_RANGE / 2, "-%u", (unsigned short)pu);
    }
    return hr_profile_text(profile, text);
}
